# Tests and linters. The top-level Makefile includes this.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_SOURCES := tests/main.c tests/support.c $(wildcard tests/*/*_test.c)
# Its eight default sets take too long to verify case by case. tests/long/blas_test.sh tests it.
BLAS_CONFIG := configs/blas.yaml
SHIPPED_CONFIGS := $(filter-out $(BLAS_CONFIG),$(wildcard configs/*.yaml))
# Their edge cases take minutes on the CPU model, so they are left to test-gpu.
DEFAULT_CONFIG := configs/gemm.yaml
SCALED_CONFIG := configs/block_fp8.yaml
NARROW_CONFIG := configs/narrow_weights.yaml
EXPERTS_CONFIG := configs/experts.yaml
# A generator that was built elsewhere can stand in, on a machine that cannot build one.
TILEGEN ?= build/tilegen
# Where the running target keeps the CPU model's objects, so that it compiles them only once.
MODEL_CACHE = build/tests/model-$@
MODEL_ONCE = CXX="sh tests/scripts/model_once.sh $(MODEL_CACHE) $(CXX)"
VERIFY_ON_MODEL = $(MODEL_ONCE) build/tilegen verify --cpu
PACKAGE_TESTS := compile_test linear_test optimize_test quantized_test
SEED ?= 1
COUNT ?= 300
DEVICE ?= cpu
SECONDS_EACH ?= 300

.PHONY: test test-long test-gpu property fuzz lint format build/api

# scripts_in FOLDER: a quoted command for each test script there.
scripts_in = $(patsubst %,'sh %',$(sort $(wildcard $1/*_test.sh)))

# The commands start in this order, so the slowest come first.
test: $(INSTALLED) build/tests/unit build/tests/api_on_model build/tests/toolkit \
      build/tests/random_configs build/tests/shifts build/tests/library \
      build/tests/runtime_example build/tests/every_part.yaml build/cost build/tests/planted package | need-python
	@rm -rf $(MODEL_CACHE) && mkdir -p $(MODEL_CACHE)
	@CUDA_HOME="$(CUDA_ROOT)" sh tests/scripts/run.sh \
	  build/tests/unit \
	  build/tests/api_on_model \
	  'sh tests/python/run.sh' \
	  'sh tests/package/run.sh $(PACKAGE_TESTS)' \
	  $(call scripts_in,tests/scripts) \
	  '$(VERIFY_ON_MODEL) tests/verify/fused.yaml' \
	  '$(VERIFY_ON_MODEL) tests/verify/scaled.yaml' \
	  '$(VERIFY_ON_MODEL) tests/verify/narrow.yaml' \
	  '$(VERIFY_ON_MODEL) tests/verify/routed.yaml' \
	  '$(VERIFY_ON_MODEL) tests/verify/reduced.yaml' \
	  '$(VERIFY_ON_MODEL) configs/thread_maps.yaml' \
	  '$(MODEL_ONCE) build/tests/random_configs cpu 2 3' \
	  '$(MODEL_ONCE) build/tests/shifts' \
	  '.python/bin/python tests/docs/manual_test.py' \
	  build/tests/library \
	  'build/tests/toolkit configs/split_k.yaml'

LONG_CONFIGS := $(filter-out $(DEFAULT_CONFIG) $(SCALED_CONFIG) $(NARROW_CONFIG) $(EXPERTS_CONFIG) \
  configs/thread_maps.yaml,$(SHIPPED_CONFIGS))

# The scripts may link programs with the model, whose objects api_on_model brings.
test-long: build/tilegen build/tests/api_on_model build/tests/toolkit build/tests/random_configs \
           build/tests/every_part.yaml build/tests/gemm.yaml build/tests/compile_for package | need-blas need-python
	@rm -rf $(MODEL_CACHE) && mkdir -p $(MODEL_CACHE)
	@CUDA_HOME="$(CUDA_ROOT)" sh tests/scripts/run.sh \
	  $(call scripts_in,tests/long) \
	  'sh tests/package/run.sh models_test' \
	  '$(VERIFY_ON_MODEL) build/tests/every_part.yaml' \
	  '$(MODEL_ONCE) build/tests/random_configs cpu 1 20' \
	  '$(MODEL_ONCE) build/tests/random_configs cpu 1 12 scaled' \
	  '$(MODEL_ONCE) build/tests/random_configs cpu 1 12 narrow' \
	  '$(MODEL_ONCE) build/tests/random_configs cpu 1 12 routed' \
	  '$(MODEL_ONCE) build/tests/random_configs cpu 1 12 reduced' \
	  '$(VERIFY_ON_MODEL) build/tests/gemm.yaml --size 200x136x200' \
	  '$(VERIFY_ON_MODEL) $(SCALED_CONFIG) --size 200x200x272' \
	  '$(VERIFY_ON_MODEL) $(NARROW_CONFIG) --size 72x200x328' \
	  '$(VERIFY_ON_MODEL) $(EXPERTS_CONFIG) --size 200x136x200x5' \
	  $(patsubst %,'$(VERIFY_ON_MODEL) %',$(LONG_CONFIGS)) \
	  'build/tests/toolkit configs/hopper.yaml' \
	  'build/tests/toolkit tests/verify/fused.yaml' \
	  'build/tests/toolkit tests/verify/scaled.yaml' \
	  'build/tests/toolkit tests/verify/narrow.yaml' \
	  'build/tests/toolkit tests/verify/routed.yaml' \
	  'build/tests/toolkit tests/verify/reduced.yaml'

test-gpu: build/tests/api_on_gpu $(TILEGEN)
	@CUDA_HOME="$(CUDA_ROOT)" TILEGEN="$(abspath $(TILEGEN))" JOBS=1 sh tests/scripts/run.sh $< 'sh tests/scripts/tune_test.sh' \
	  $(if $(shell nvidia-smi -L 2>/dev/null),$(patsubst %,'$(TILEGEN) verify %',$(SHIPPED_CONFIGS) $(wildcard tests/verify/*.yaml)) \
	    'sh tests/long/blas_test.sh')

property: build/tests/random_configs
	$< $(DEVICE) $(SEED) $(COUNT)

build/sanitized/%.o: %.c | need-generator need-tests
	@echo "CC   $< (sanitized)"
	@mkdir -p $(@D)
	@$(CC) $(BASE_CFLAGS) -Itests $(SANITIZE) -MMD -MP -c $< -o $@

build/tests/unit: $(patsubst %.c,build/sanitized/%.o,$(UNIT_SOURCES) $(CORE_SOURCES))
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $^ $$(pkg-config --libs check) $(LIBS) -o $@

build/tests/random_configs: $(wildcard tests/property/random*)
build/tests/every_part: tests/property/every_part.c
build/tests/shifts: tests/verify/shifts.c
build/tests/planted: tests/cost/planted.c $(filter-out %/main.o,$(COST_SOURCES:%.c=build/release/%.o))
build/tests/toolkit: tests/cuda/toolkit.c | need-cuda
build/tests/toolkit: INCLUDES = -isystem "$(CUDA_ROOT)/include"
build/tests/random_configs build/tests/every_part build/tests/shifts build/tests/toolkit \
build/tests/planted: build/libcore.a build/link-flags
	@mkdir -p $(@D)
	@$(CC) $(BASE_CFLAGS) $(INCLUDES) $(CFLAGS) $(LDFLAGS) $(filter %.c %.o,$^) build/libcore.a $(LIBS) -o $@

build/tests/library: tests/library/api.c
build/tests/runtime_example: examples/runtime.c
build/tests/compile_for: tests/cuda/compile_for.c
build/tests/library build/tests/runtime_example build/tests/compile_for: \
    build/libtilegen.a build/link-flags | need-cuda
	@mkdir -p $(@D)
	@$(CC) $(BASE_CFLAGS) -isystem "$(CUDA_ROOT)/include" $(CFLAGS) $(filter %.c,$^) build/libtilegen.a $(LIBS) \
	  -L"$(CUDA_ROOT)/lib64" -lcudart_static -lrt -o $@

build/tests/every_part.yaml: build/tests/every_part
	@$< >$@

# The default config for one architecture, whatever cards the machine has.
build/tests/gemm.yaml: $(DEFAULT_CONFIG)
	@mkdir -p $(@D)
	@sed 's/^arch: native/arch: sm_90a/' $< >$@

build/api: $(TILEGEN) | need-cuda
	@$(TILEGEN) generate tests/api/api.yaml -o $@

build/tests/api_on_model: build/api | need-tests
	@CUDA_HOME="$(CUDA_ROOT)" $(MAKE) --no-print-directory -f tests/api/Makefile $@

build/tests/api_on_gpu: build/api
	@CUDA_HOME="$(CUDA_ROOT)" $(MAKE) --no-print-directory -C $<
	@CUDA_HOME="$(CUDA_ROOT)" $(MAKE) --no-print-directory -f tests/api/Makefile $@

# `make -j2 fuzz` runs both targets at once. Findings land in build/fuzz.
fuzz: fuzz-config fuzz-template
fuzz-config: CORPUS := configs
fuzz-template: CORPUS := templates
fuzz-%: build/fuzz/% FORCE
	@mkdir -p $<-corpus
	$< -max_total_time=$(SECONDS_EACH) -max_len=4096 -timeout=25 -dict=tests/fuzz/words.dict \
	  -artifact_prefix=build/fuzz/ -verbosity=0 -print_final_stats=1 $<-corpus $(CORPUS)

.PRECIOUS: build/fuzz/%
build/fuzz/%: tests/fuzz/%.c $(CORE_SOURCES) $(wildcard gen/*/*.h) | need-generator need-fuzz
	@mkdir -p $(@D)
	@clang $(BASE_CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(filter %.c,$^) $(LIBS) -o $@

# A release's stored files stay as they were, byte for byte.
C_FILES = $(filter-out tests/release/%, \
  $(shell find bench gen include python runtime simulator reference tests examples -name '*.[ch]' -o -name '*.cpp'))
LINT_INCLUDES = -isystem "$(CUDA_ROOT)/include" -Ibuild/example -Ibuild/example/up -Ibuild/example/down -Ibuild/example/mlp -Ibuild/example/fleet \
  -Ibuild/example/blas -Iexamples/blas
TIDY = xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} --

lint: build/tilegen build/api package | need-lint need-tests need-python
	@clang-format --dry-run --Werror $(C_FILES) bench/*.cu examples/*.cu
	@shellcheck -x .ci/run tools/*.sh tests/*/*.sh runtime/*/*.sh
	@build/tilegen generate configs/gemm.yaml -o build/example
	@build/tilegen generate tests/cards/fleet.yaml -o build/example/fleet
	@for config in $(BLAS_CONFIG) examples/project/*.yaml examples/tutorial/*.yaml; do build/tilegen generate $$config -o build/example/$$(basename $$config .yaml) || exit; done
	@for config in examples/pytorch/*.yaml tests/python/ops.yaml bench/*/*.yaml; do build/tilegen generate $$config --python -o build/python/$$(basename $$config .yaml) || exit; done
	@.python/bin/ruff check -q --no-cache . && .python/bin/ruff format -q --check --no-cache .
	@.python/bin/ruff check -q --no-cache --no-respect-gitignore --ignore E501 build/python
	@.python/bin/mypy --strict --no-error-summary --cache-dir build/mypy bench/*.py
	@if .python/bin/python -c 'import torch, transformers' 2>/dev/null; then \
	  .python/bin/mypy --strict --no-error-summary --allow-untyped-calls --cache-dir build/mypy $(PACKAGE) build/python/* examples/pytorch setup.py \
	    bench/models bench/peers bench/reductions; \
	else echo "skipped mypy: it needs PyTorch and transformers"; fi
	@$(CC) $(BASE_CFLAGS) -Werror -fsyntax-only $(LINT_INCLUDES) \
	  $(wildcard gen/*.c gen/*/*.c bench/*/*.c python/*.c examples/*.c examples/*/*.c) build/api/src/catalog.c
	@$(CXX) -std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only simulator/*.cpp
	@printf '%s\n' $(filter %.c,$(C_FILES)) build/api/src/catalog.c | $(TIDY) $(BASE_CFLAGS) \
	  -Itests -Ibuild/api $(LINT_INCLUDES)
	@printf '%s\n' $(filter %.cpp,$(C_FILES)) | $(TIDY) -std=c++17

format: | need-lint need-python
	@.python/bin/ruff format -q --no-cache .
	@clang-format -i $(C_FILES) bench/*.cu examples/*.cu
