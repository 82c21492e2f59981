# Needs an installed tilegen. Editing a config regenerates its catalog.
CUDA_HOME ?= /usr/local/cuda
include $(shell pkg-config --variable=makefile tilegen)
$(call tilegen_catalog,up,up.yaml,out/up)
$(call tilegen_catalog,down,down.yaml,out/down)

block: main.c out/up/libup.a out/down/libdown.a
	$(CC) -Iout/up -Iout/down -I"$(CUDA_HOME)/include" $^ -L"$(CUDA_HOME)/lib64" -lcudart_static -ldl -lrt -pthread -o $@
