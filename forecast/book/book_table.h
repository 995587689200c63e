/* Books' figures as rows of the handover's table `book_risk`. */
#pragma once

#include "base/sql.h"
#include "forecast/book/books.h"

/* Creates the table and fills it, after books_forecast(). Its rows go into `*fingerprint` too. */
bool book_table_write(uint64_t *fingerprint, sqlite3 *db, Books *books, Error *error);
