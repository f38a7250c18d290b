-- Schools, their exams, and the types of exam. School 78 has two exams, and 79 has none.
CREATE TABLE school (
    id       INT PRIMARY KEY,
    name     VARCHAR(80) NOT NULL,
    language VARCHAR(20)
);

CREATE TABLE exam_type (
    id   INT PRIMARY KEY,
    name VARCHAR(40) NOT NULL,
    url  VARCHAR(200)
);

CREATE TABLE exam (
    id        INT PRIMARY KEY,
    school_id INT NOT NULL,
    passed    INT,
    failed    INT,
    total     INT NOT NULL,
    type_id   INT NOT NULL,
    FOREIGN KEY (school_id) REFERENCES school (id),
    FOREIGN KEY (type_id) REFERENCES exam_type (id)
);

INSERT INTO school VALUES
    (77, 'Harbour School', 'English'),
    (78, 'Hillside School', 'French'),
    (79, 'New School', NULL),
    (80, 'Riverside School', 'Spanish');

INSERT INTO exam_type VALUES
    (1, 'Mathematics', 'https://example.org/exams/mathematics'),
    (2, 'Reading', NULL);

INSERT INTO exam VALUES
    (1, 78, 35, 5, 40, 1),
    (2, 78, 41, 3, 44, 2),
    (3, 77, 28, 2, 30, 1),
    (4, 80, NULL, NULL, 52, 2);
