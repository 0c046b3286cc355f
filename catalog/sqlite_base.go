package catalog

// sqliteBase[n] takes a SQLite catalog from format n to n+1.
var sqliteBase = []string{
	`CREATE TABLE revision (number INTEGER NOT NULL);
	INSERT INTO revision VALUES (0);
	CREATE TABLE views (
		schema_name TEXT NOT NULL,
		name        TEXT NOT NULL,
		owner       TEXT NOT NULL,
		definition  TEXT NOT NULL,
		columns     TEXT NOT NULL, -- JSON
		sources     TEXT NOT NULL, -- JSON
		PRIMARY KEY (schema_name, name)
	)`,
	`CREATE TABLE foreign_tables (
		schema_name TEXT NOT NULL,
		name        TEXT NOT NULL,
		owner       TEXT NOT NULL,
		columns     TEXT NOT NULL, -- JSON
		options     TEXT NOT NULL, -- JSON
		PRIMARY KEY (schema_name, name)
	)`,
	`CREATE TABLE objects (
		id       INTEGER PRIMARY KEY,
		kind     TEXT NOT NULL,
		revision INTEGER NOT NULL,
		body     TEXT -- JSON, or NULL once dropped
	);
	CREATE INDEX objects_by_revision ON objects (revision);
	CREATE TABLE history (
		id INTEGER PRIMARY KEY, at INTEGER NOT NULL, role_name TEXT NOT NULL, door TEXT NOT NULL, action TEXT NOT NULL,
		kind TEXT NOT NULL, database_name TEXT NOT NULL, schema_name TEXT NOT NULL, name TEXT NOT NULL, variant TEXT NOT NULL,
		object_id INTEGER NOT NULL, before TEXT, after TEXT
	);
	UPDATE revision SET number = number + 1;
	INSERT INTO objects (kind, revision, body) VALUES
		('database', 1, '{"name":"lake","owner":"dowser","grants":[{"grantee":"public","privilege":"CONNECT"}]}'),
		('schema', 1, '{"database":"lake","name":"public","owner":"dowser","grants":[{"grantee":"public","privilege":"USAGE"}]}');
	INSERT INTO objects (kind, revision, body) SELECT 'view', 1, json_object('database', 'lake', 'schema', schema_name, 'name', name,
		'owner', owner, 'definition', definition, 'columns', json(columns), 'sources', json(sources)) FROM views;
	INSERT INTO objects (kind, revision, body) SELECT 'table', 1, json_object('database', 'lake', 'schema', schema_name, 'name', name,
		'owner', owner, 'columns', json(columns), 'options', json(options)) FROM foreign_tables;
	DROP TABLE views;
	DROP TABLE foreign_tables`,
}
