-- compose.yaml has PostgreSQL run this once. The password passes from the superuser to an ordinary role.
\getenv password POSTGRES_PASSWORD
CREATE ROLE pausedesk LOGIN PASSWORD :'password';
CREATE DATABASE pausedesk OWNER pausedesk;
ALTER ROLE postgres PASSWORD NULL;
