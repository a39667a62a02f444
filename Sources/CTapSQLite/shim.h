#include <sqlite3.h>

// Swift imports neither variadic functions nor macros with casts.

static inline int tap_sqlite_set_option(sqlite3 *database, int option, int value) {
  return sqlite3_db_config(database, option, value, (int *)0);
}

static inline sqlite3_destructor_type tap_sqlite_transient(void) { return SQLITE_TRANSIENT; }
