# The Python package, as setup.py puts it into a wheel. The top-level Makefile includes this.

PACKAGE := build/package/tilegen
PACKAGE_MODULES := $(wildcard python/tilegen/*.py python/tilegen/py.typed runtime/python/*.py)
# The package brings the parsers' shared libraries, and finds them beside its own. Their archives
# need not be position-independent.
BUNDLED_LIBS := $(PARSERS) $(SYSTEM_LIBS) -Wl,-rpath,'$$ORIGIN/../lib'

.PHONY: package
package: $(PACKAGE)/bin/tilegen $(PACKAGE)/lib/libtilegen_python.so
	@rm -f $(PACKAGE)/*.py
	@cp -p $(PACKAGE_MODULES) $(PACKAGE)
	@ldd $< | awk '$$1 ~ /^lib(yaml|jansson)/ { print $$1, $$3 }' | while read -r name path; do \
	  [ -e "$(PACKAGE)/lib/$$name" ] || cp "$$path" "$(PACKAGE)/lib/$$name" || exit; done

$(PACKAGE)/bin/tilegen: $(PROGRAM_SOURCES:%.c=build/release/%.o) build/libcore.a
	@echo "LINK $@"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -s $^ $(BUNDLED_LIBS) -o $@

# It binds to its own functions, whatever other libtilegen the program has loaded.
$(PACKAGE)/lib/libtilegen_python.so: $(patsubst %.c,build/release/%.o,python/library.c $(API_SOURCES)) build/libcore.a
	@echo "LINK $@"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -s -shared -Wl,--no-undefined,-Bsymbolic $^ $(BUNDLED_LIBS) -o $@
