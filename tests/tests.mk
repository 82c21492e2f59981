build/tests/random_configs: build/release/tests/property/random_configs.o build/libtilegen.a build/link-flags
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o %.a,$^) $(LIBS) -o $@
