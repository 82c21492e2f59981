# For a project's Makefile: $(call tilegen_catalog,NAME,CONFIG,DIR) gives the rules for DIR/NAME.h,
# DIR/libNAME.a and DIR/libNAME.so, where NAME is the catalog's. Generating is quick and leaves unchanged
# files alone, so it always runs, and also notices an edit to a kernel's `source`. What depends on the
# generated files is remade only when they change.
#
# TILEGEN_FLAGS are passed to `tilegen generate`.
ifndef TILEGEN
TILEGEN := $(dir $(lastword $(MAKEFILE_LIST)))../../bin/tilegen
$(if $(wildcard $(TILEGEN)),,$(error Make cannot take the space in the path of tilegen.mk; set TILEGEN to the program))
endif

define tilegen_rules
tilegen_goal := $$(.DEFAULT_GOAL)
.PHONY: tilegen-generate-$1 tilegen-build-$1
tilegen-generate-$1:
	@$$(TILEGEN) generate $2 -o $3 $$(TILEGEN_FLAGS) >/dev/null
	@test -f $3/$1.h || { echo "$2: error: the catalog's name is not $1" >&2; exit 1; }
tilegen-build-$1: tilegen-generate-$1
	@test ! -d $3 || $$(MAKE) --no-print-directory -s -C $3
$3/$1.h: tilegen-generate-$1 ;
$3/lib$1.a $3/lib$1.so: tilegen-build-$1 ;
.DEFAULT_GOAL := $$(tilegen_goal)
endef

tilegen_word = $(if $(filter 1,$(words $1)),$(strip $1),$(error tilegen_catalog: Make cannot take "$1", which is empty or has a space; use a relative path))
tilegen_catalog = $(eval $(call tilegen_rules,$(call tilegen_word,$1),$(call tilegen_word,$2),$(call tilegen_word,$3)))
