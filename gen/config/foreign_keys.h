// What Triton and CUTLASS call the things that a config's keys set.
#ifndef CONFIG_FOREIGN_KEYS_H
#define CONFIG_FOREIGN_KEYS_H

typedef struct {
  const char *spellings; // as in a Vocabulary
  const char *advice;    // names our key, and where it goes
  const char *example;   // YAML that is legal in that place, or null
} ForeignKey;

// It ends with null spellings.
extern const ForeignKey kForeignKeys[];

#endif
