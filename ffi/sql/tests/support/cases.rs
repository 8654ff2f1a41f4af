//! Reads the tables in `cases/`: a `[line of effects]`, then the texts that have just those.

use lanepool_sql::Dialect;
use lanepool_sql::effects::*;

const NAMES: [(&str, Effects); 11] = [
    ("SESSION", SESSION),
    ("SETTING", SETTING),
    ("STICKY", STICKY),
    ("INSERT", INSERT),
    ("READS_LAST_ID", READS_LAST_ID),
    ("ENDS_TRANSACTION", ENDS_TRANSACTION),
    ("ROLLBACK", ROLLBACK),
    ("PLACEHOLDERS", PLACEHOLDERS),
    ("READS_ROW_COUNT", READS_ROW_COUNT),
    ("READS_WARNINGS", READS_WARNINGS),
    ("READS_TOTALS", READS_TOTALS),
];

pub fn of(dialect: Dialect) -> Vec<(Vec<u8>, Effects)> {
    let table = match dialect {
        Dialect::Postgres => include_str!("../cases/postgres.txt"),
        Dialect::Mysql => include_str!("../cases/mysql.txt"),
        Dialect::Sqlite => include_str!("../cases/sqlite.txt"),
    };
    let bit = |name| NAMES.iter().find(|entry| entry.0 == name).expect(name).1;
    let (mut cases, mut effects) = (Vec::new(), 0);
    for line in table.lines() {
        match line.strip_prefix('[') {
            Some(names) => effects = names.trim_end_matches(']').split_whitespace().map(bit).sum(),
            None => cases.push((bytes(line), effects)),
        }
    }
    cases
}

/// Expands `<bom>`, `<lf>`, `<cr>`, `<nul>`, and a byte in hex such as `<a0>`.
fn bytes(line: &str) -> Vec<u8> {
    let expand = |(index, piece): (usize, &str)| match piece {
        _ if index % 2 == 0 => piece.as_bytes().to_vec(),
        "bom" => "\u{feff}".into(),
        "lf" => "\n".into(),
        "cr" => "\r".into(),
        "nul" => "\0".into(),
        _ => vec![u8::from_str_radix(piece, 16).expect(piece)],
    };
    line.split(['<', '>']).enumerate().flat_map(expand).collect()
}
