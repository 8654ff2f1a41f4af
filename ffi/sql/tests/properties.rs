//! Texts built from statements with known effects, however they are spelled.

use lanepool_sql::effects::*;
use lanepool_sql::{Dialect, scan};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

const SET: Effects = SESSION | SETTING;
const ENDING: Effects = ENDS_TRANSACTION | ROLLBACK;

/// In a statement, a space stands for any gap, and `%` for a quoted decoy.
struct Grammar {
    dialect: Dialect,
    statements: &'static [(&'static str, Effects)],
    gaps: &'static [&'static str],
    quotes: &'static [&'static str],
}

const STATEMENTS: &[(&str, Effects)] = &[
    ("select % from t", 0),
    ("update t set a = % where b = ?", PLACEHOLDERS),
    ("insert into t values ( % )", INSERT),
    ("create temporary table t ( a text default % )", SESSION),
    ("create table t ( a text default % )", 0),
    ("begin", 0),
    ("commit", ENDS_TRANSACTION),
    ("rollback", ENDING),
    ("rollback to savepoint a", 0),
];
const GAPS: &[&str] = &[" ", "\t", "\r\n", "/**/", "/* % ' */", "-- % \"\n"];
const QUOTES: &[&str] = &["'%'", "'''%'", "\"%\""];
const DECOYS: &[&str] = &[
    "",
    "; set a = 1",
    "; commit;",
    "; pragma foreign_keys = 1",
    "x, get_lock(1), pg_advisory_lock(1), lastval()",
    "insert into temp.t",
    "into @a := ? :b",
    "-- # é表 ",
];

const POSTGRES: Grammar = Grammar {
    dialect: Dialect::Postgres,
    statements: &[
        ("set a = %", SET),
        ("set local a = %", 0),
        ("listen a", SESSION | STICKY),
        ("select pg_advisory_lock ( 1 ) , %", SESSION),
        ("select pg_advisory_xact_lock ( 1 )", 0),
        ("select % into temp t", SESSION),
        ("with a as ( insert into t values ( % ) ) select lastval ( )", INSERT | READS_LAST_ID),
    ],
    gaps: &["/* /* % */ % */", "--%\r"],
    quotes: &["$$%'$$", "$q$ $$ % $q$", "E'\\'%'"],
};

const MYSQL: Grammar = Grammar {
    dialect: Dialect::Mysql,
    statements: &[
        ("set session a = % , @b := 1", SET),
        ("set a = :b", SET | PLACEHOLDERS),
        ("set global a = %", SESSION),
        ("use a", SET),
        ("select get_lock ( % , 0 )", SESSION),
        ("select % into @a", SESSION),
        ("select last_insert_id ( )", READS_LAST_ID),
    ],
    gaps: &["#%'\n", "/* /* % */", "/*! */"],
    quotes: &["`%'`", "'%\\\\'"],
};

const SQLITE: Grammar = Grammar {
    dialect: Dialect::Sqlite,
    statements: &[
        ("pragma main . journal_mode = %", SET),
        ("pragma table_info ( % )", 0),
        ("pragma foreign_keys", 0),
        ("attach % as a", SESSION),
        ("create table temp . t ( a )", SESSION),
        ("select last_insert_rowid ( )", READS_LAST_ID),
    ],
    gaps: &["--%\n", "/* /* % */"],
    quotes: &["[%']", "`%'`", "'%\\'"],
};

fn with_decoy(common: &[&'static str], own: &[&'static str]) -> BoxedStrategy<String> {
    (select([common, own].concat()), select(DECOYS))
        .prop_map(|(form, decoy)| form.replace('%', decoy))
        .boxed()
}

fn spelled(grammar: &Grammar, statement: &str) -> Vec<BoxedStrategy<String>> {
    let spell = |symbol: char| match symbol {
        ' ' => vec(with_decoy(GAPS, grammar.gaps), 1..3).prop_map(|gaps| gaps.concat()).boxed(),
        '%' => with_decoy(QUOTES, grammar.quotes),
        _ => select(vec![symbol, symbol.to_ascii_uppercase()]).prop_map(String::from).boxed(),
    };
    format!(" {statement} ").chars().map(spell).collect()
}

fn text(grammar: &'static Grammar) -> impl Strategy<Value = (String, Effects)> {
    let statement = select([STATEMENTS, grammar.statements].concat())
        .prop_flat_map(|(statement, effects)| (spelled(grammar, statement), Just(effects)));
    let ends = (select(&["", "\u{feff}", ";"][..]), select(&["", ";", "; -- end"][..]));
    (vec(statement, 1..4), ends).prop_map(|(statements, (start, end))| {
        let mut effects = statements.iter().fold(0, |all, one| all | one.1);
        if statements.iter().any(|one| one.1 & SETTING == 0) {
            effects &= !SETTING;
        }
        if statements.len() > 1 {
            effects &= !ENDING;
        }
        let texts: Vec<_> = statements.iter().map(|one| one.0.concat()).collect();
        (format!("{start}{}{end}", texts.join(";")), effects)
    })
}

fn config() -> ProptestConfig {
    ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(2000) }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn postgres((text, effects) in text(&POSTGRES)) {
        prop_assert_eq!(scan(POSTGRES.dialect, text.as_bytes()), effects);
    }

    #[test]
    fn mysql((text, effects) in text(&MYSQL)) {
        prop_assert_eq!(scan(MYSQL.dialect, text.as_bytes()), effects);
    }

    #[test]
    fn sqlite((text, effects) in text(&SQLITE)) {
        prop_assert_eq!(scan(SQLITE.dialect, text.as_bytes()), effects);
    }
}
