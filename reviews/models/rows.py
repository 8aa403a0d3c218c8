"""Reading and writing rows without having the ORM compile a statement, which costs more than running it."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import TypeVar
from uuid import UUID

from django.db import connection, models
from psycopg.types.json import Jsonb

Row = TypeVar("Row", bound=models.Model)


def get(model: type[Row], id: UUID) -> Row:
    return model._default_manager.raw(f"SELECT * FROM {model._meta.db_table} WHERE id = %s", [id])[0]


def insert(rows: Sequence[models.Model]) -> None:
    """Like `bulk_create`, for rows of one model. A serial id is not read back."""
    if not rows:
        return
    names, as_json, statement = _copy_of(type(rows[0]))
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            values = vars(row)
            copy.write_row([Jsonb(values[name]) if name in as_json else values[name] for name in names])
            row._state.adding, row._state.db = False, connection.alias


def update(row: models.Model, fields: Collection[str]) -> None:
    """Like `save(update_fields=...)`, for fields that are not JSON."""
    columns = [row._meta.get_field(name).attname for name in fields]  # type: ignore[union-attr]
    assignments = ", ".join(f'"{column}" = %s' for column in columns)
    with connection.cursor() as cursor:
        statement = f"UPDATE {row._meta.db_table} SET {assignments} WHERE id = %s"
        cursor.execute(statement, [*(getattr(row, column) for column in columns), row.pk])


@cache
def _copy_of(model: type[models.Model]) -> tuple[list[str], set[str], str]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    as_json = {field.attname for field in fields if isinstance(field, models.JSONField)}
    return [field.attname for field in fields], as_json, f"COPY {model._meta.db_table} ({columns}) FROM STDIN"
