#include "plan/traffic.h"
#include "support.h"

// Bytes between lanes, bytes that each touches, and the ways.
static const int kPatterns[][3] = {{4, 4, 1}, {0, 4, 1}, {8, 4, 2},   {128, 4, 32}, {132, 4, 1},
                                   {2, 2, 1}, {8, 8, 1}, {16, 16, 1}, {32, 16, 2},  {128, 16, 8}};

START_TEST(bank_conflicts_of_strided_lanes) {
  int offsets[kWarpThreads];
  for (int lane = 0; lane < kWarpThreads; ++lane)
    offsets[lane] = lane * kPatterns[_i][0];
  ck_assert_int_eq(traffic_bank_ways(offsets, kPatterns[_i][1]), kPatterns[_i][2]);
}

START_TEST(padding_removes_the_conflicts_of_a_transposing_store) {
  Plan plan = plan_one(F32, "{tile: 128x128x8, align: 4}");
  const Traffic padded = traffic_count(&plan);
  ck_assert_int_eq(plan.streams[SIDE_A].layout.line_bytes, 4 * 132);
  ck_assert_int_eq(padded.streams[SIDE_A].write_ways, 1);
  ck_assert_int_eq(padded.streams[SIDE_B].read_ways, 1);
  ck_assert_int_eq(padded.streams[SIDE_A].load.sectors, 16); // 16 rows of 32 bytes
  ck_assert_int_eq(padded.streams[SIDE_A].load.ideal_sectors, 16);
  plan.streams[SIDE_A].layout.line_bytes = 4 * 128;
  ck_assert_int_eq(traffic_count(&plan).streams[SIDE_A].write_ways, 2);
}

START_TEST(a_short_line_wastes_half_its_sectors) {
  const Plan plan = plan_one(BF16, "{mma: simt, tile: 64x64x8}");
  const Coalescing load = traffic_count(&plan).streams[SIDE_A].load; // 4 rows of 16 bytes
  ck_assert_int_eq(load.sectors, 4);
  ck_assert_int_eq(load.ideal_sectors, 2);
}

START_TEST(swizzles_leave_no_conflicts) {
  const Plan plan = plan_one(BF16, "{tile: 128x256x64}");
  const Traffic traffic = traffic_count(&plan);
  ck_assert(traffic.streams[SIDE_A].read_ways == 1 && traffic.streams[SIDE_B].read_ways == 1 &&
            traffic.d_write_ways == 1);
}

START_TEST(ldmatrix_conflicts_without_its_swizzle) {
  Plan plan = plan_one(BF16, "{arch: sm_80, tile: 128x128x64}");
  ck_assert_int_eq(traffic_count(&plan).streams[SIDE_A].read_ways, 1);
  plan.streams[SIDE_A].layout.swizzle_bytes = 0;
  ck_assert_int_eq(traffic_count(&plan).streams[SIDE_A].read_ways, 8);
}

START_TEST(the_derived_map_coalesces_where_a_given_one_need_not) {
  const Plan derived = plan_one(BF16, "{arch: sm_80, tile: 128x128x64}"),
             given = plan_one(BF16, "{arch: sm_80, tile: 128x128x64, thread_map: thread_strided}");
  ck_assert_int_eq(traffic_count(&derived).streams[SIDE_A].load.sectors, 16); // 4 rows of 128 bytes
  ck_assert_int_eq(traffic_count(&given).streams[SIDE_A].load.sectors, 32);   // 32 rows of 16
}

void add_traffic_tests(TCase *tests) {
  tcase_add_test(tests, ldmatrix_conflicts_without_its_swizzle);
  tcase_add_test(tests, the_derived_map_coalesces_where_a_given_one_need_not);
  ADD_TABLE_TEST(tests, bank_conflicts_of_strided_lanes, kPatterns);
  tcase_add_test(tests, padding_removes_the_conflicts_of_a_transposing_store);
  tcase_add_test(tests, a_short_line_wastes_half_its_sectors);
  tcase_add_test(tests, swizzles_leave_no_conflicts);
}
