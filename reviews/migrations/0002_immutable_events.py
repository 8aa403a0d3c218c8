from django.db import migrations

CREATE = """
CREATE FUNCTION reviews_refuse_event_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'Audit events cannot be changed or removed' USING ERRCODE = 'insufficient_privilege';
END $$;
CREATE TRIGGER events_are_immutable BEFORE UPDATE OR DELETE OR TRUNCATE ON reviews_event
    FOR EACH STATEMENT EXECUTE FUNCTION reviews_refuse_event_change();
"""


class Migration(migrations.Migration):
    dependencies = [("reviews", "0001_initial")]
    operations = [migrations.RunSQL(CREATE, "DROP FUNCTION reviews_refuse_event_change CASCADE")]
