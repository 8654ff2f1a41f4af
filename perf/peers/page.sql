-- What page.php reads. Each of the 2,000 users has three settings and five posts, each with a comment.

CREATE TABLE teams AS SELECT id, 'team ' || id AS name FROM generate_series(0, 499) id;
CREATE TABLE users AS
    SELECT id, id % 500 AS team_id, 'user ' || id AS name, id || '@example.org' AS email
    FROM generate_series(0, 1999) id;
CREATE TABLE settings AS
    SELECT id / 3 AS user_id, 'setting ' || id % 3 AS name, md5(id::text) AS value
    FROM generate_series(0, 5999) id;
CREATE TABLE posts AS
    SELECT id, id / 5 AS user_id, md5(id::text) AS title FROM generate_series(0, 9999) id;
CREATE TABLE comments AS SELECT id AS post_id, repeat(title, 3) AS body FROM posts;

ALTER TABLE teams ADD PRIMARY KEY (id);
ALTER TABLE users ADD PRIMARY KEY (id);
ALTER TABLE settings ADD PRIMARY KEY (user_id, name);
ALTER TABLE posts ADD PRIMARY KEY (id);
CREATE INDEX ON posts (user_id, id);
CREATE INDEX ON comments (post_id);
ANALYZE teams, users, settings, posts, comments;
