# Builds the C API's tests against the catalog in build/api. The top-level Makefile generates that
# first, and runs this from the project's root.
CATALOG := build/api
include $(CATALOG)/kernels.mk

FLAGS := -std=c11 -O2 -g -Wall -Wextra -I$(CATALOG) -I. -isystem "$(CUDA_HOME)/include"
SOURCES := $(filter-out %/model_runtime.c,$(wildcard tests/api/*.c))
MODEL_HEADERS := $(wildcard simulator/*.h)
MODEL_OBJECTS := $(KERNELS:%=build/api-model/%.o) \
                 $(patsubst simulator/%.cpp,build/api-model/cpu/%.o,$(wildcard simulator/*.cpp))

.DELETE_ON_ERROR:

build/tests/api_on_gpu: $(SOURCES) $(wildcard tests/api/*.h) $(CATALOG)/libapi.a
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(filter-out %.h,$^) -L"$(CUDA_HOME)/lib64" -lcudart_static -lm -ldl -lrt -pthread -o $@

# The same table, launcher and kernel files, with the model in place of the runtime.
build/tests/api_on_model: $(SOURCES) tests/api/model_runtime.c $(wildcard tests/api/*.h) \
                          $(wildcard $(CATALOG)/src/*.[ch]) $(MODEL_OBJECTS)
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) -DON_CPU_MODEL $(filter-out %.h,$^) -lstdc++ -lm -pthread -o $@

build/api-model/%.o: $(CATALOG)/kernels/%.cu $(MODEL_HEADERS)
	@mkdir -p $(@D)
	@$(CXX) -std=c++17 -O1 -w -fwrapv -fno-strict-aliasing -fsanitize=alignment -fsanitize-undefined-trap-on-error \
	  -include simulator/device.h -x c++ -c $< -o $@

build/api-model/cpu/%.o: simulator/%.cpp $(MODEL_HEADERS)
	@mkdir -p $(@D)
	@$(CXX) -std=c++17 -O2 -fPIC -fno-semantic-interposition -Wall -Wextra -c $< -o $@
