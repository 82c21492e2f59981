#include "config/yaml_tree.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>
#include <yaml.h>

#include "base/text.h"

const char kByteOrderMark[] = "\xEF\xBB\xBF";

typedef struct {
  const Node *node;
  int expanded_nodes; // 0 while the node is still open
} Anchor;

typedef struct {
  yaml_parser_t parser;
  yaml_event_t event;
  const char *bytes;
  size_t length;
  Arena *arena;
  Diagnostics *diagnostics;
  json_t *anchor_indices; // by name
  Anchor *anchors;
  int anchor_count;
  int expanded_nodes;
  bool in_flow;
} Loader;

static const Node *load_node(Loader *loader, int depth);

static const Location kFileStart = {.line = 1, .column = 1};

static Location location_of(yaml_mark_t mark) {
  return (Location){.line = (int)mark.line + 1, .column = (int)mark.column + 1};
}

static Location advance(Location location, char byte) {
  return byte == '\n' ? (Location){.line = location.line + 1, .column = 1}
                      : (Location){.line = location.line, .column = location.column + 1};
}

static Location location_of_offset(const Loader *loader, size_t offset) {
  Location location = kFileStart;
  for (size_t i = 0; i < offset && i < loader->length; ++i)
    location = advance(location, loader->bytes[i]);
  return location;
}

// A place in the file's bytes. Like libyaml's marks, it counts characters.
typedef struct {
  const char *at, *end;
  Location location;
} Cursor;

static void cursor_step(Cursor *cursor) {
  cursor->location = advance(cursor->location, *cursor->at);
  do
    ++cursor->at;
  while (cursor->at < cursor->end && utf8_is_continuation(*cursor->at));
}

static bool cursor_is_at(const Cursor *cursor, const char *characters) {
  return cursor->at < cursor->end && *cursor->at && strchr(characters, *cursor->at);
}

static void cursor_skip_to(Cursor *cursor, const char *characters) {
  while (cursor->at < cursor->end && !cursor_is_at(cursor, characters))
    cursor_step(cursor);
}

static void cursor_skip(Cursor *cursor, const char *characters) {
  while (cursor_is_at(cursor, characters))
    cursor_step(cursor);
}

Location node_locate(const Node *node, size_t offset) {
  static const char kSpaces[] = " \t\r\n";
  Cursor cursor = {
      .at = node->document, .end = node->document + node->document_bytes, .location = kFileStart};
  const size_t mark_bytes = strlen(kByteOrderMark);
  if (node->document_bytes >= mark_bytes && memcmp(cursor.at, kByteOrderMark, mark_bytes) == 0)
    cursor.at += mark_bytes;
  while (cursor.at < cursor.end && (cursor.location.line < node->location.line ||
                                    cursor.location.column < node->location.column))
    cursor_step(&cursor);
  // Skip an anchor, a tag, a block's header line and the opening quote.
  for (; cursor_is_at(&cursor, "&!|>"); cursor_skip(&cursor, kSpaces))
    cursor_skip_to(&cursor, cursor_is_at(&cursor, "|>") ? "\n" : kSpaces);
  if (cursor_is_at(&cursor, "'\""))
    cursor_step(&cursor);

  for (const char *c = node->text; c <= node->text + offset && *c; ++c) {
    if (strchr(kSpaces, *c) || utf8_is_continuation(*c))
      continue;
    cursor_skip(&cursor, kSpaces);
    if (cursor.at == cursor.end || *cursor.at != *c)
      return node->location; // an escape has changed the text
    if (c < node->text + offset)
      cursor_step(&cursor);
  }
  return cursor.location;
}

// One line of the file, to quote in a message.
static const char *line_text(const Loader *loader, int line) {
  const char *start = loader->bytes, *end = start + loader->length;
  for (const char *newline; line > 1 && (newline = memchr(start, '\n', (size_t)(end - start)));
       --line)
    start = newline + 1;
  char *text = arena_copy(loader->arena, start, (size_t)(end - start));
  text[strcspn(text, "\r\n")] = '\0';
  return text;
}

// Text pasted from a web page may hold look-alikes of YAML's spaces and punctuation. The parser
// takes them for letters and only fails further on, so this looks back from where it did.
static bool report_look_alike(const Loader *loader, int last_line) {
  static const char *const kLookAlikes[] = {"\u00A0", "\u2002", "\u2003", "\u2009", "\u200B",
                                            "\u202F", "\u3000", "\u2013", "\u2014", "\u201C",
                                            "\u2018", "\uFF0C", "\uFF1A"};
  Location location = kFileStart;
  bool in_comment = false;
  for (size_t at = 0; at < loader->length && location.line <= last_line; ++at) {
    const char byte = loader->bytes[at];
    for (int i = 0; !in_comment && !isascii(byte) && i < COUNT_OF(kLookAlikes); ++i) {
      const size_t length = strlen(kLookAlikes[i]);
      if (length <= loader->length - at &&
          memcmp(loader->bytes + at, kLookAlikes[i], length) == 0) {
        diagnose_error(
            loader->diagnostics, location,
            "the character %s only looks like a space or like YAML's punctuation; retype it",
            text_printable(loader->arena, kLookAlikes[i]));
        return true;
      }
    }
    in_comment = byte == '#' || (in_comment && byte != '\n');
    location = advance(location, byte);
  }
  return false;
}

static void report_parser_error(const Loader *loader) {
  const yaml_parser_t *parser = &loader->parser;
  const char *problem = parser->problem ? parser->problem : "out of memory";
  if (parser->error == YAML_READER_ERROR) {
    diagnose_error(loader->diagnostics, location_of_offset(loader, parser->problem_offset),
                   "the file is not UTF-8 text (%s); save it as UTF-8", problem);
    return;
  }
  const Location location = location_of(parser->problem_mark);
  if (report_look_alike(loader, location.line))
    return;
  const char *line = line_text(loader, location.line);
  if (line[strspn(line, " ")] == '\t')
    diagnose_error(loader->diagnostics, location,
                   "this line is indented with a tab; YAML needs spaces");
  else if (parser->context)
    diagnose_error(loader->diagnostics, location, "invalid YAML in `%s`: %s, %s from line %d",
                   text_printable(loader->arena, line), problem, parser->context,
                   location_of(parser->context_mark).line);
  else
    diagnose_error(loader->diagnostics, location, "invalid YAML in `%s`: %s",
                   text_printable(loader->arena, line), problem);
}

static bool next_event(Loader *loader) {
  yaml_event_delete(&loader->event);
  if (yaml_parser_parse(&loader->parser, &loader->event))
    return true;
  report_parser_error(loader);
  return false;
}

// Counting as we go refuses an alias bomb before anything has been expanded.
static bool count_nodes(Loader *loader, int nodes) {
  loader->expanded_nodes += nodes;
  if (loader->expanded_nodes > kMaxYamlNodes)
    diagnose_error(loader->diagnostics, location_of(loader->event.start_mark),
                   "with its aliases expanded, the file passes the limit of %d nodes",
                   kMaxYamlNodes);
  return loader->expanded_nodes <= kMaxYamlNodes;
}

static const Node *load_alias(Loader *loader) {
  const char *name = (const char *)loader->event.data.alias.anchor;
  const Location location = location_of(loader->event.start_mark);
  const json_t *index = json_object_get(loader->anchor_indices, name);
  const Anchor *anchor = index ? &loader->anchors[json_integer_value(index)] : NULL;
  if (!anchor)
    diagnose_error(loader->diagnostics, location, "alias `*%s` has no anchor above it",
                   text_printable(loader->arena, name));
  else if (anchor->expanded_nodes == 0)
    diagnose_error(loader->diagnostics, location,
                   "alias `*%s` lies inside its own anchor, which makes a cycle",
                   text_printable(loader->arena, name));
  else if (count_nodes(loader, anchor->expanded_nodes))
    return anchor->node;
  return NULL;
}

static bool load_scalar(Loader *loader, Node *node) {
  const char *text = (const char *)loader->event.data.scalar.value;
  const size_t length = loader->event.data.scalar.length;
  if (strlen(text) != length) {
    diagnose_error(loader->diagnostics, node->location, "this text contains a NUL character");
    return false;
  }
  const bool plain = loader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  const bool null = length == 0 || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
  node->kind = plain && null ? NODE_NULL : NODE_SCALAR;
  node->text = arena_copy(loader->arena, text, length);
  node->in_flow = plain && loader->in_flow;
  node->document = loader->bytes;
  node->document_bytes = loader->length;
  return count_nodes(loader, (int)(length / kScalarBytesPerNode));
}

static bool load_list(Loader *loader, Node *list, int depth) {
  list->kind = NODE_LIST;
  while (next_event(loader)) {
    if (loader->event.type == YAML_SEQUENCE_END_EVENT)
      return true;
    const Node *value = load_node(loader, depth + 1);
    if (!value)
      break;
    ARENA_PUSH(loader->arena, list->items, list->count)->value = value;
  }
  return false;
}

// Adds the pairs of a map, or of a list of maps, that `map` does not have yet.
static bool merge(Loader *loader, Node *map, const Node *source, json_t *seen) {
  const int sources = source->kind == NODE_LIST ? source->count : 1;
  for (int i = 0; i < sources; ++i) {
    const Node *from = source->kind == NODE_LIST ? source->items[i].value : source;
    if (from->kind != NODE_MAP) {
      diagnose_error(loader->diagnostics, source->location,
                     "`<<` needs a mapping, or a list of mappings, to merge");
      return false;
    }
    for (int j = 0; j < from->count; ++j) {
      if (json_object_get(seen, from->items[j].key->text))
        continue;
      json_object_set_new_nocheck(seen, from->items[j].key->text, json_true());
      *ARENA_PUSH(loader->arena, map->items, map->count) = from->items[j];
    }
  }
  return true;
}

static bool load_pairs(Loader *loader, Node *map, int depth, json_t *seen) {
  const Node *to_merge = NULL;
  while (next_event(loader)) {
    if (loader->event.type == YAML_MAPPING_END_EVENT)
      return !to_merge || merge(loader, map, to_merge, seen);
    const Node *key = load_node(loader, depth + 1);
    if (key && !key->text)
      diagnose_error(loader->diagnostics, key->location, "a key must be a plain word");
    const Node *value =
        key && key->text && next_event(loader) ? load_node(loader, depth + 1) : NULL;
    if (!value)
      break;

    const json_t *first_line = json_object_get(seen, key->text);
    if (first_line) {
      diagnose_error(loader->diagnostics, key->location,
                     "duplicate key `%s`; it is also on line %d",
                     text_printable(loader->arena, key->text), (int)json_integer_value(first_line));
      continue;
    }
    json_object_set_new_nocheck(seen, key->text, json_integer(key->location.line));
    if (strcmp(key->text, "<<") == 0)
      to_merge = value;
    else
      *ARENA_PUSH(loader->arena, map->items, map->count) =
          (Item){.key = key, .value = value, .written_in = map};
  }
  return false;
}

static bool load_map(Loader *loader, Node *map, int depth) {
  map->kind = NODE_MAP;
  json_t *seen = json_object();
  const bool was_in_flow = loader->in_flow;
  loader->in_flow = loader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
  const bool ok = load_pairs(loader, map, depth, seen);
  loader->in_flow = was_in_flow;
  json_decref(seen);
  return ok;
}

// Loads the node that the current event starts.
static const Node *load_node(Loader *loader, int depth) {
  const yaml_event_t *event = &loader->event;
  if (event->type == YAML_ALIAS_EVENT)
    return load_alias(loader);
  Node *node = ARENA_ARRAY(loader->arena, Node, 1);
  node->location = location_of(event->start_mark);
  if (depth > kMaxYamlDepth) {
    diagnose_error(loader->diagnostics, node->location, "nesting passes the limit of %d levels",
                   kMaxYamlDepth);
    return NULL;
  }

  const bool scalar = event->type == YAML_SCALAR_EVENT;
  const bool list = event->type == YAML_SEQUENCE_START_EVENT;
  const yaml_char_t *name = scalar ? event->data.scalar.anchor
                            : list ? event->data.sequence_start.anchor
                                   : event->data.mapping_start.anchor;
  const int anchor_index = name ? loader->anchor_count : -1;
  if (name) {
    ARENA_PUSH(loader->arena, loader->anchors, loader->anchor_count)->node = node;
    json_object_set_new_nocheck(loader->anchor_indices, (const char *)name,
                                json_integer(anchor_index));
  }

  const int nodes_before = loader->expanded_nodes;
  if (!count_nodes(loader, 1) || !(scalar ? load_scalar(loader, node)
                                   : list ? load_list(loader, node, depth)
                                          : load_map(loader, node, depth)))
    return NULL;
  if (anchor_index >= 0)
    loader->anchors[anchor_index].expanded_nodes = loader->expanded_nodes - nodes_before;
  return node;
}

// A stray `---` only makes an empty document, and those do not count.
static const Node *load_stream(Loader *loader) {
  const Node *root = NULL;
  while (next_event(loader)) {
    if (loader->event.type == YAML_STREAM_END_EVENT) {
      if (!root)
        diagnose_error(loader->diagnostics, kFileStart,
                       "the file is empty; a config needs `operations`");
      return root;
    }
    if (loader->event.type != YAML_DOCUMENT_START_EVENT)
      continue;
    const Location start = location_of(loader->event.start_mark);
    const Node *node = next_event(loader) ? load_node(loader, 1) : NULL;
    if (!node)
      break;
    if (node->kind != NODE_NULL && root) {
      diagnose_error(loader->diagnostics, start,
                     "a second YAML document starts here; a config is one document");
      break;
    }
    if (node->kind != NODE_NULL)
      root = node;
  }
  return NULL;
}

const Node *yaml_tree_parse(const char *bytes, size_t length, Diagnostics *diagnostics) {
  if (length > kMaxConfigBytes) {
    diagnose_error(diagnostics, (Location){0}, "the file passes the limit of %d bytes",
                   kMaxConfigBytes);
    return NULL;
  }
  Loader loader = {.bytes = bytes,
                   .length = length,
                   .arena = diagnostics->arena,
                   .diagnostics = diagnostics,
                   .anchor_indices = json_object()};
  yaml_parser_initialize(&loader.parser);
  yaml_parser_set_input_string(&loader.parser, (const unsigned char *)bytes, length);
  const Node *root = load_stream(&loader);
  yaml_event_delete(&loader.event);
  yaml_parser_delete(&loader.parser);
  json_decref(loader.anchor_indices);
  return root;
}
