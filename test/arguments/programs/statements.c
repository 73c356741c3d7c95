// Runs each prepared statement later, as a cache of statements does. The third reuses an address.
#include <sqlite3.h>

static sqlite3_stmt* prepare(sqlite3* database, const char* sql) {
  sqlite3_stmt* statement = 0;
  sqlite3_prepare_v2(database, sql, -1, &statement, 0);
  return statement;
}

static void finish(sqlite3_stmt* statement) {
  while (sqlite3_step(statement) == SQLITE_ROW) {
  }
  sqlite3_finalize(statement);
}

int main(void) {
  sqlite3* database = 0;
  sqlite3_open(":memory:", &database);
  sqlite3_stmt* const one = prepare(database, "select 1");
  sqlite3_stmt* const three = prepare(database, "values (1), (2), (3)");
  finish(one);
  finish(three);
  finish(prepare(database, "values (1), (2)"));
  return sqlite3_close(database);
}
