"""Fixtures that load and query tables in real SQL engines.

`embedded_database` is DuckDB and SQLite, which are fast enough for property tests. `database` adds
PostgreSQL, and `any_database` adds MySQL and Spark, with and without ANSI mode. All are
session-scoped, so Hypothesis accepts them. `load_table` replaces any earlier table of that name.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pymysql
import pytest
from pyspark.errors import PySparkException

from tests.programs import run_mysql_server, run_postgres_server, run_spark_session

DATABASE_ERRORS = (duckdb.Error, sqlite3.Error, psycopg.Error, pymysql.Error, PySparkException)
_SQL_TYPES = {
    "floating": "DOUBLE PRECISION",
    "mixed-integer-float": "DOUBLE PRECISION",
    "integer": "BIGINT",
    "boolean": "BOOLEAN",
    "string": "TEXT",
    "empty": "TEXT",
}


@dataclass
class Database:
    """A DB-API connection. Subclasses override the steps in which their engine differs."""

    dialect: str
    connection: Any

    def load_table(self, columns, types=None, table="loans"):
        """Create a table of `row_id` and `columns`, with the SQL `types` or inferred ones."""
        types = {
            name: (types or {}).get(name) or _infer_sql_type(values)
            for name, values in columns.items()
        }
        column_values = [
            _convert_to_sql_values(values, types[name]) for name, values in columns.items()
        ]
        column_values.insert(0, list(range(len(column_values[0]))))
        self.create_table(
            self.quote_identifier(table), {"row_id": "INTEGER"} | types, column_values
        )

    def run_query(self, text):
        names, rows = self.fetch_rows(text)
        return pd.DataFrame(rows, columns=names)

    def evaluate_expression(self, expression):
        """Return the value of `expression` for each row of the table `loans`."""
        _, rows = self.fetch_rows(f"SELECT row_id, {expression} FROM loans")
        return [value for _, value in sorted(rows)]

    def fetch_scores(self, query):
        result = self.run_query(query).sort_values("row_id")
        assert result.columns[-1] == "score"
        return result["score"].tolist()

    def execute_statement(self, text):
        return self.connection.execute(text)

    def fetch_rows(self, query):
        cursor = self.execute_statement(query)
        return [column[0] for column in cursor.description], list(cursor.fetchall())

    def quote_identifier(self, name):
        quote = "`" if self.dialect in {"mysql", "spark"} else '"'
        return quote + name.replace(quote, 2 * quote) + quote

    def create_table(self, table, types, column_values):
        declarations = ", ".join(
            f"{self.quote_identifier(name)} {sql_type}" for name, sql_type in types.items()
        )
        self.execute_statement(f"DROP TABLE IF EXISTS {table}")
        self.execute_statement(f"CREATE TABLE {table} ({declarations})")
        self.insert_rows(table, column_values)

    def insert_rows(self, table, column_values):
        placeholders = ", ".join("?" * len(column_values))
        self.connection.executemany(
            f"INSERT INTO {table} VALUES ({placeholders})", zip(*column_values, strict=True)
        )


class DuckDatabase(Database):
    def insert_rows(self, table, column_values):
        relation = duckdb.from_arrow(_make_arrow_table(column_values), connection=self.connection)
        relation.insert_into(table)


class PostgresDatabase(Database):
    def insert_rows(self, table, column_values):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in zip(*column_values, strict=True):
                copy.write_row(row)


class MySqlDatabase(Database):
    def execute_statement(self, text):
        cursor = self.connection.cursor()
        cursor.execute(text)
        return cursor

    def insert_rows(self, table, column_values):
        """Insert NaN as NULL, because MySQL has no NaN."""
        rows = [
            [None if pd.isna(value) else value for value in row]
            for row in zip(*column_values, strict=True)
        ]
        placeholders = ", ".join(["%s"] * len(column_values))
        self.connection.cursor().executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)


class SparkDatabase(Database):
    """`connection` is a session. Tables are local views, so a query starts no Spark job."""

    def execute_statement(self, text):
        return self.connection.sql(text)

    def fetch_rows(self, query):
        frame = self.execute_statement(query)
        return frame.columns, list(map(tuple, frame.collect()))

    def create_table(self, table, types, column_values):
        spark_types = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE"}
        casts = [
            f"CAST(c{index} AS {spark_types.get(sql_type, sql_type)})"
            for index, sql_type in enumerate(types.values())
        ]
        frame = self.connection.createDataFrame(_make_arrow_table(column_values))
        frame.selectExpr(*casts).toDF(*types).createOrReplaceTempView(table)


def _make_arrow_table(column_values):
    return pa.table({f"c{index}": values for index, values in enumerate(column_values)})


def _infer_sql_type(values):
    if getattr(values, "dtype", None) == np.float32:
        return "REAL"
    inferred_type = pd.api.types.infer_dtype(pd.Series(values, dtype=object).dropna())
    return _SQL_TYPES[inferred_type]


def _convert_to_sql_values(values, sql_type):
    """Convert missing values to None, except NaN in a column of floats."""
    values = values.tolist() if hasattr(values, "tolist") else values
    supports_nan = sql_type in {"REAL", "DOUBLE PRECISION"}
    return [
        None if pd.isna(value) and not (supports_nan and isinstance(value, float)) else value
        for value in values
    ]


@pytest.fixture(scope="session")
def duckdb_database():
    with duckdb.connect(":memory:") as connection:
        yield DuckDatabase("duckdb", connection)


@pytest.fixture(scope="session")
def sqlite_database():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database("sqlite", connection)


@pytest.fixture(scope="session")
def postgres_database():
    with (
        run_postgres_server() as connection_string,
        psycopg.connect(connection_string, autocommit=True) as connection,
    ):
        # Tests recreate tables with other column types, which invalidates prepared statements.
        connection.prepare_threshold = None
        yield PostgresDatabase("postgres", connection)


@pytest.fixture(scope="session")
def mysql_database():
    with (
        run_mysql_server() as socket_path,
        pymysql.connect(unix_socket=socket_path, user="root", autocommit=True) as connection,
    ):
        connection.query("CREATE DATABASE main")
        connection.select_db("main")
        connection.query("SET sql_mode = CONCAT(@@sql_mode, ',REAL_AS_FLOAT')")
        yield MySqlDatabase("mysql", connection)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with run_spark_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="session")
def spark_database(spark):
    return SparkDatabase("spark", spark)


@pytest.fixture(scope="session")
def non_ansi_spark_database(spark):
    session = spark.newSession()  # shares the JVM
    session.conf.set("spark.sql.ansi.enabled", "false")
    return SparkDatabase("spark", session)


def _make_database_fixture(*engines):
    @pytest.fixture(scope="session", params=engines)
    def select_database(request):
        return request.getfixturevalue(f"{request.param}_database")

    return select_database


embedded_database = _make_database_fixture("duckdb", "sqlite")
database = _make_database_fixture("duckdb", "sqlite", "postgres")
any_database = _make_database_fixture(
    "duckdb", "sqlite", "postgres", "mysql", "spark", "non_ansi_spark"
)
