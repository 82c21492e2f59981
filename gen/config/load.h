// Reads a config together with the kernel files that its entries name as their `source`.
#ifndef CONFIG_LOAD_H
#define CONFIG_LOAD_H

#include "config/config.h"

// Both report errors as config_parse does. Sources are found from the diagnostics' path, which
// config_load also takes the config from.
Config config_load(Diagnostics *diagnostics);
Config config_load_text(const char *bytes, size_t length, Diagnostics *diagnostics);

#endif
