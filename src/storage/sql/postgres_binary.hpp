#pragma once

#include "storage/sql/sql.hpp"

/// Values in PostgreSQL's binary form, which loses no bit and needs no parsing.
namespace jobwarden::postgres {

/// The server's number for the value's type; 0 for NULL.
unsigned type_of(const SqlValue& value);

void append_value(std::string& bytes, const SqlValue& value);

SqlValue decode_value(unsigned type, std::string_view bytes);

/// The input of COPY (FORMAT binary).
std::string copy_data(const std::vector<SqlRow>& rows);

}  // namespace jobwarden::postgres
