//! Compares this crate's structs and numbers with `abi/layout.txt`, the record of the header.

const RECORD: &str = include_str!("../abi/layout.txt");

/// What follows `prefix` in each line of the record that starts with it.
pub fn recorded(prefix: &str) -> Vec<&'static str> {
    RECORD.lines().filter_map(|line| line.strip_prefix(prefix)).collect()
}

/// Defines a test that a struct has the header's size, and these fields at the header's offsets.
macro_rules! matches_header {
    ($name:ident: $($field:ident $(as $c:ident)?),*) => {
        #[test]
        fn the_layout_is_the_headers() {
            use $crate::layout::recorded;
            let name = stringify!($name);
            let size = format!("size {} align {}", size_of::<$name>(), align_of::<$name>());
            assert_eq!(recorded(&format!("struct {name} ")), [size]);
            let ours = [$({
                let field = [$(stringify!($c),)? stringify!($field)][0];
                format!("{field} at {}", std::mem::offset_of!($name, $field))
            }),*];
            let theirs = recorded(&format!("field {name}."));
            assert_eq!(theirs.iter().filter_map(|it| it.split(':').next()).collect::<Vec<_>>(), ours);
        }
    };
}
pub(crate) use matches_header;
