# make                  the generator, and the catalog of CONFIG in out/
# make build/tilegen    the generator alone; STATIC=1 links libyaml and Jansson into it
# make install          the generator and libtilegen, under PREFIX and DESTDIR
# make package          the Python package in build/package, which pip builds this way
# make test             the quick tests of every area, with no GPU
# make test-long        the remaining tests that need no GPU
# make test-gpu         the nvcc-built catalog through its C API, on a GPU
# make bench            the default kernels beside cuBLASLt, on a GPU
# make dist, lint, format, property, fuzz, clean: see docs/development.md
#
# Each target installs what it needs and the machine lacks, through tools/setup.sh, unless SETUP=no.

CONFIG ?= configs/gemm.yaml
CATALOG_DIR ?= out/$(basename $(notdir $(CONFIG)))
CFLAGS ?= -O2 -g
export CC CXX

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes
BASE_CFLAGS := -std=c11 -D_GNU_SOURCE -Igen -Iinclude -Iruntime -I. $(WARNINGS)
PARSERS := -lyaml -ljansson
SYSTEM_LIBS := -lm -ldl -pthread
LIBS := $(PARSERS) $(SYSTEM_LIBS)
ifdef STATIC
# The C library stays shared, because the CUDA driver is loaded with dlopen.
LIBS := -Wl,-Bstatic $(PARSERS) -Wl,-Bdynamic $(SYSTEM_LIBS)
endif

PROGRAM_SOURCES := gen/main.c $(wildcard gen/cli/*.c)
COST_SOURCES := $(wildcard bench/cost/*.c)
API_SOURCES := $(wildcard gen/library/*.c)
CORE_SOURCES := $(filter-out $(PROGRAM_SOURCES) $(API_SOURCES),$(wildcard gen/*/*.c)) build/templates.c
EMBEDDED := $(shell find templates runtime simulator reference -name __pycache__ -prune -o -print)

# For recipes, which run once tools/setup.sh has had its turn.
CUDA_ROOT = $$(sh tools/setup.sh cuda-home)

.PHONY: all catalog bench clean FORCE
.DELETE_ON_ERROR:
.SUFFIXES:
all: catalog

catalog: build/tilegen | need-cuda
	@build/tilegen generate "$(CONFIG)" -o "$(CATALOG_DIR)"
	@CUDA_HOME="$(CUDA_ROOT)" $(MAKE) --no-print-directory -C "$(CATALOG_DIR)"

bench: build/tilegen | need-cuda
	@CUDA_HOME="$(CUDA_ROOT)" build/tilegen bench bench/suite.yaml

build/host_cost: bench/host_cost.cu build/tilegen | need-cuda
	@$(MAKE) --no-print-directory catalog CONFIG=configs/gemm.yaml
	@"$(CUDA_ROOT)/bin/nvcc" -O2 -std=c++17 -arch=sm_90 -Iout/gemm $< out/gemm/libgemm.a -o $@

build/tf32x3_error: bench/tf32x3_error.cu build/tilegen | need-cuda
	@$(MAKE) --no-print-directory catalog CONFIG=bench/tf32x3.yaml
	@"$(CUDA_ROOT)/bin/nvcc" -O2 -std=c++17 -arch=sm_90 -Iout/tf32x3 $< out/tf32x3/libtf32x3.a -lcublasLt -o $@

build/chain: bench/chain.cu build/tilegen | need-cuda
	@$(MAKE) --no-print-directory catalog CONFIG=bench/chain.yaml
	@"$(CUDA_ROOT)/bin/nvcc" -O2 -std=c++17 -arch=sm_90 -Iout/chain $< out/chain/libchain.a -o $@

need-%: FORCE
	@$(if $(filter no,$(SETUP)),:,sh tools/setup.sh $*)

build/tilegen: $(PROGRAM_SOURCES:%.c=build/release/%.o) build/libcore.a build/link-flags
build/cost: $(COST_SOURCES:%.c=build/release/%.o) build/libcore.a build/link-flags
build/tilegen build/cost:
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o %.a,$^) $(LIBS) -o $@

build/libcore.a: $(CORE_SOURCES:%.c=build/release/%.o)
	@rm -f $@
	@$(AR) rcs $@ $^

build/release/%.o: %.c | need-generator
	@echo "CC   $<"
	@mkdir -p $(@D)
	@$(CC) $(BASE_CFLAGS) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

build/templates.c: tools/embed.sh $(EMBEDDED)
	@mkdir -p $(@D)
	@sh tools/embed.sh >$@

# Changes when the flags do, so that switching STATIC links again.
build/link-flags: FORCE
	@mkdir -p $(@D)
	@echo '$(LIBS)' | cmp -s - $@ || echo '$(LIBS)' >$@

clean:
	rm -rf build

include packaging/install.mk packaging/python.mk
-include tests/tests.mk
-include $(shell find build -name '*.d' 2>/dev/null)
