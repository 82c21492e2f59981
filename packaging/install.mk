# libtilegen, installing and the source tarball. The top-level Makefile includes this.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.* TILEGEN_VERSION "\(.*\)"/\1/p' include/tilegen.h)
SONAME := libtilegen.so.0
INSTALLED := build/tilegen build/$(SONAME) build/libtilegen.a build/tilegen.1 build/tilegen.schema.json \
             build/tilegen.pc build/tilegenConfigVersion.cmake

.PHONY: library install uninstall dist
library: build/$(SONAME) build/libtilegen.a

# One object with only what the public functions reach, in which every other name is local.
build/libtilegen.o: $(API_SOURCES:%.c=build/release/%.o) build/libcore.a
	@$(CC) -r -nostdlib $^ -o $@
	@$(or $(OBJCOPY),objcopy) --localize-hidden $@

build/libtilegen.a: build/libtilegen.o
	@rm -f $@
	@$(AR) rcs $@ $<

# Whatever STATIC says, since the parsers' archives need not be position-independent.
build/$(SONAME): build/libtilegen.o
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--no-undefined $< $(PARSERS) $(SYSTEM_LIBS) -o $@
	@ln -sf $(SONAME) build/libtilegen.so

build/tilegen.1: tools/manpage.sh build/tilegen
	@sh $^ >$@

build/tilegen.schema.json: build/tilegen
	@$< schema >$@

build/%: packaging/%.in include/tilegen.h
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@

# install_tree FOLDER,PATHS,DESTINATION: the files at and below these paths from FOLDER. The templates
# get the names that tools/embed.sh gives them.
install_tree = to=$$(realpath -m "$$ROOT/$3") && cd $1 && find $2 -type f ! -name '.*' ! -name '*.pyc' | \
  while read -r file; do install -C -D -m 644 "$$file" "$$to/$$file" || exit; done

# No installed file holds the prefix, so the tree can be moved. It reaches the shell through the
# environment, where any character is safe.
install uninstall: export ROOT = $(DESTDIR)$(subst <start>,,$(subst <start>~/,$(HOME)/,<start>$(PREFIX)))
install: $(INSTALLED)
	@install -C -D -t "$$ROOT/bin" build/tilegen
	@install -C -D -t "$$ROOT/lib" build/$(SONAME)
	@ln -sf $(SONAME) "$$ROOT/lib/libtilegen.so"
	@install -C -D -m 644 -t "$$ROOT/lib" build/libtilegen.a
	@install -C -D -m 644 -t "$$ROOT/include" include/tilegen.h
	@install -C -D -m 644 -t "$$ROOT/lib/pkgconfig" build/tilegen.pc
	@install -C -D -m 644 -t "$$ROOT/lib/cmake/tilegen" packaging/tilegenConfig.cmake build/tilegenConfigVersion.cmake
	@install -C -D -m 644 -t "$$ROOT/share/tilegen" packaging/tilegen.mk build/tilegen.schema.json
	@install -C -D -m 644 -t "$$ROOT/share/man/man1" build/tilegen.1
	@install -C -D -m 644 -t "$$ROOT/share/doc/tilegen" README.md LICENSE
	@install -C -D -m 644 -t "$$ROOT/share/doc/tilegen/docs" docs/*
	@$(call install_tree,.,configs examples bench/suite.yaml,share/doc/tilegen)
	@for page in README.md docs/*.md; do sh tools/install_page.sh "$$page" "$$ROOT/share/doc/tilegen" || exit; done
	@$(call install_tree,templates,.,share/tilegen/templates)
	@$(call install_tree,runtime,.,share/tilegen/templates)
	@$(call install_tree,.,simulator reference,share/tilegen/templates)
	@echo "installed tilegen $(VERSION) in $$ROOT"

uninstall:
	@cd "$$ROOT/" && rm -rf bin/tilegen include/tilegen.h lib/libtilegen.a lib/libtilegen.so lib/$(SONAME) \
	  lib/pkgconfig/tilegen.pc lib/cmake/tilegen share/tilegen share/man/man1/tilegen.1 share/doc/tilegen

# The files that git tracks, as they are in the working tree.
dist:
	@mkdir -p build
	@git ls-files -z --error-unmatch . >build/dist-files
	@tar --null -T build/dist-files --transform 's,^,tilegen-$(VERSION)/,S' --owner=0 --group=0 --numeric-owner \
	  -czf build/tilegen-$(VERSION).tar.gz
	@echo build/tilegen-$(VERSION).tar.gz
