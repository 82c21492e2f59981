#include "plan/default_tables.h"

// Every wgmma kernel repacks, so that unaligned operands get the same choice of tiles.
enum {
  kPlain = RECIPE_REPACK,
  kWhole = kPlain | RECIPE_CLUSTER,
  kSplit = kWhole | RECIPE_SPLIT,
  kStream = kWhole | RECIPE_STREAM,
  kPingPong = kWhole | RECIPE_PING_PONG,
  kThin = kPlain | RECIPE_SPLIT,
  kTiny = kPlain | RECIPE_PING_PONG | RECIPE_TWO_BLOCKS,
};

// clang-format off
const Recipe kWgmmaAlongK[] = {
    {{128, 256, 4}, 16, kWhole}, {{128, 224, 4}, 16, kWhole},
    {{128, 192, 4}, 16, kPingPong}, {{192, 128, 4}, 16, kPingPong},
    {{128, 176, 4}, 16, kPingPong}, {{128, 160, 4}, 16, kPingPong},
    {{128, 144, 4}, 16, kPingPong}, {{128, 128, 4}, 16, kPingPong},
    {{128, 96, 4}, 16, kSplit}, {{128, 80, 4}, 16, kSplit}, {{192, 64, 4}, 16, kSplit},
    {{64, 192, 4}, 16, kSplit}, {{64, 160, 4}, 16, kSplit}, {{64, 128, 4}, 16, kWhole},
    {{64, 96, 4}, 16, kSplit}, {{64, 64, 8}, 16, kStream}, {{64, 64, 4}, 16, kTiny},
    {{64, 48, 8}, 16, kSplit}, {{64, 32, 8}, 16, kSplit},
    {{16, 64, 16}, 16, kThin}, {{16, 64, 8}, 16, kThin | RECIPE_TWO_BLOCKS},
    {{0}, 0, 0}};
const Recipe kWgmmaAlongN[] = {
    {{128, 256, 4}, 16, kWhole}, {{128, 256, 4}, 16, kStream},
    {{128, 224, 4}, 16, kWhole}, {{192, 192, 4}, 16, kWhole},
    {{128, 192, 4}, 16, kPingPong}, {{192, 128, 4}, 16, kPingPong},
    {{128, 160, 4}, 16, kPingPong}, {{192, 96, 4}, 16, kPingPong},
    {{128, 128, 4}, 16, kPingPong}, {{128, 128, 4}, 16, kSplit}, {{128, 128, 4}, 16, kStream},
    {{128, 64, 4}, 16, kSplit}, {{64, 192, 4}, 16, kSplit},
    {{64, 128, 4}, 16, kPingPong}, {{64, 128, 4}, 16, kSplit},
    {{64, 96, 8}, 16, kSplit}, {{64, 64, 8}, 16, kStream}, {{64, 64, 4}, 16, kTiny},
    {{64, 32, 8}, 16, kSplit},
    {{16, 128, 8}, 16, kThin}, {{16, 64, 8}, 16, kThin | RECIPE_TWO_BLOCKS},
    {{0}, 0, 0}};
const Recipe kWgmmaPromoting[] = {
    {{128, 256, 4}, 16, kWhole}, {{128, 192, 4}, 16, kWhole}, {{192, 128, 4}, 16, kWhole},
    {{128, 176, 4}, 16, kWhole}, {{128, 160, 4}, 16, kWhole},
    {{128, 128, 4}, 16, kSplit}, {{128, 96, 4}, 16, kSplit}, {{128, 64, 4}, 16, kSplit},
    {{64, 128, 4}, 16, kSplit}, {{64, 64, 8}, 16, kStream}, {{64, 32, 8}, 16, kSplit},
    {{64, 64, 4}, 16, kPlain | RECIPE_TWO_BLOCKS},
    {{32, 128, 8}, 16, kThin}, {{16, 128, 8}, 16, kThin},
    {{16, 64, 8}, 16, kThin | RECIPE_TWO_BLOCKS},
    {{0}, 0, 0}};
// clang-format on

const Recipe kMmaSync[] = {
    {{128, 256, 4}, 16, 0}, {{128, 128, 2}, 16, 0}, {{64, 64, 4}, 16, RECIPE_SPLIT}, {{0}, 0, 0}};
const Recipe kMmaSyncF64[] = {{{128, 128, 4}, 16, 0}, {{64, 64, 4}, 16, RECIPE_SPLIT}, {{0}, 0, 0}};
const Recipe kVolta[] = {{{128, 128, 4}, 16, 0}, {{64, 64, 4}, 16, RECIPE_SPLIT}, {{0}, 0, 0}};
const Recipe kSimt[] = {
    {{128, 128, 8}, 16, 0}, {{128, 128, 8}, 1, 0}, {{64, 64, 8}, 1, RECIPE_SPLIT}, {{0}, 0, 0}};
const Recipe kWordAligned[] = {{{128, 128, 4}, 4, 0}, {{128, 64, 2}, 4, 0}, {{0}, 0, 0}};
// The last is small enough for the shared memory of every later GPU.
const Recipe kUnaligned[] = {{{128, 64, 2}, 1, 0}, {{64, 64, 2}, 1, 0}, {{0}, 0, 0}};

const char kDefaultCard[] = "NVIDIA H100 80GB HBM3";

// clang-format off
const DefaultSize kDefaultSizes[] = {
    {kWgmmaAlongK, true, 2, 2, 1024, 1024, 1024, 1, {64, 128, 4}, {1, 2, 1}},
    {kWgmmaAlongK, true, 2, 2, 2048, 2048, 2048, 1, {128, 128, 4}, {1, 2, 1}},
    {kWgmmaAlongK, true, 2, 2, 4096, 4096, 4096, 1, {128, 256, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 8192, 8192, 8192, 1, {128, 192, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 512, 6144, 4096, 1, {128, 192, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 512, 4096, 4096, 1, {128, 128, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 512, 28672, 4096, 1, {128, 176, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 512, 4096, 14336, 1, {128, 128, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 2048, 6144, 4096, 1, {128, 192, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 2048, 4096, 4096, 1, {128, 256, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 2048, 28672, 4096, 1, {128, 176, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 2048, 4096, 14336, 1, {128, 256, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 1, 6144, 4096, 1, {16, 64, 8}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 1, 4096, 4096, 1, {16, 64, 16}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 1, 28672, 4096, 1, {64, 64, 8}, {1, 4, 1}},
    {kWgmmaAlongK, true, 2, 2, 1, 4096, 14336, 1, {16, 64, 16}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 16, 6144, 4096, 1, {16, 64, 8}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 16, 4096, 4096, 1, {16, 64, 16}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 16, 28672, 4096, 1, {64, 64, 8}, {1, 4, 1}},
    {kWgmmaAlongK, true, 2, 2, 16, 4096, 14336, 1, {16, 64, 16}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 128, 6144, 4096, 1, {64, 96, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 128, 4096, 4096, 1, {64, 64, 8}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 128, 28672, 4096, 1, {128, 128, 4}, {1, 4, 1}},
    {kWgmmaAlongK, true, 2, 2, 128, 4096, 14336, 1, {64, 64, 8}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 7000, 1760, 1760, 1, {192, 128, 4}, {1, 2, 1}},
    {kWgmmaAlongK, true, 2, 2, 64, 2560, 2560, 1, {64, 32, 8}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 128, 7680, 2560, 1, {64, 128, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 1500, 3072, 1024, 1, {128, 144, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 16, 512, 500000, 1, {64, 32, 8}, {1, 1, 6}},
    {kWgmmaAlongK, true, 2, 2, 9124, 5124, 2048, 1, {128, 192, 4}, {2, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 8457, 35, 4096, 1, {64, 64, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 8192, 50257, 768, 1, {128, 192, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 1000, 1000, 1000, 1, {64, 160, 4}, {4, 1, 1}},
    {kWgmmaAlongK, true, 2, 2, 512, 512, 64, 96, {128, 256, 4}, {1, 2, 1}},
    {kWgmmaAlongK, true, 2, 2, 64, 64, 64, 4096, {64, 64, 4}, {1, 1, 1}},
    {kWgmmaAlongK, true, 1, 4, 4096, 4096, 4096, 1, {128, 176, 4}, {1, 2, 1}},
    {kWgmmaAlongK, true, 4, 4, 4096, 4096, 4096, 1, {128, 256, 4}, {1, 1, 1}},
    {kWgmmaAlongN, true, 2, 2, 4096, 4096, 4096, 1, {128, 256, 4}, {1, 1, 1}},
    {kWgmmaAlongN, false, 2, 2, 4096, 4096, 4096, 1, {128, 256, 4}, {1, 2, 1}},
    {kWgmmaAlongN, true, 2, 2, 1024, 128, 1024, 32, {64, 64, 8}, {1, 2, 1}},
    {kWgmmaPromoting, true, 1, 2, 4096, 4096, 4096, 1, {128, 256, 4}, {1, 1, 1}},
    {kWgmmaPromoting, true, 1, 2, 8192, 8192, 8192, 1, {192, 128, 4}, {1, 2, 1}},
    {kWgmmaPromoting, true, 1, 2, 16, 28672, 4096, 1, {64, 128, 4}, {1, 4, 1}},
    {0}};

const DefaultSize kHeavySizes[] = {
    // These use every SM. The winners above use half, and take a third longer when they start
    // behind another layer's kernel.
    {kWgmmaAlongK, true, 2, 2, 1, 4096, 14336, 1, {64, 32, 8}, {1, 2, 1}},
    {kWgmmaAlongK, true, 2, 2, 16, 4096, 14336, 1, {64, 32, 8}, {1, 2, 1}},
    {kWgmmaAlongK, true, 2, 2, 4096, 4096, 4096, 1, {128, 128, 4}, {1, 2, 1}},
    {0}};

const DefaultSize kGatedSizes[] = {
    {kWgmmaAlongK, true, 2, 2, 2048, 28672, 4096, 1, {192, 128, 4}, {1, 2, 1}},
    {0}};
// clang-format on
