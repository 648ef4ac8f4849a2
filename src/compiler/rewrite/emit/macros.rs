//! The macros that let one text serve every number of lanes.
//!
//! `tidy` expands each that takes arguments, so an exported kernel has no arrays or loops of one element.

use super::Vector;

/// For the lanes of one axis. `group` is the number of work-items whose runs lie side by side.
///
/// `LOOP`, `BOUND` and `AT` repeat a statement, declare an array and index it, lane by lane. Their `RUN`
/// forms do so for vectors, and `FIRST` names a run's first lane.
pub fn axis(suffix: &str, group: &str) -> String {
    "\
#define $EACH@ _Pragma(\"unroll\") for (int $lane~ = 0; $lane~ < $LANES@; $lane~++)
#define $EACH_RUN@ _Pragma(\"unroll\") for (int $lane~ = 0; $lane~ < $LANES@; $lane~ += $WIDTH@)
#define $EACH_END@ _Pragma(\"unroll\") for (int $lane~ = 0; $lane~ < $LANES@; $lane~ += $LANES@ - 1)
#if $LANES@ == 1
#define $LOOP@()
#define $END_LOOP@()
#define $SLOW_LOOP@()
#define $BOUND@()
#define $AT@()
#define $LANE@() 0
#define $AT_FIRST@()
#define $OFFSET@()
#else
#define $LOOP@() $EACH@
#define $END_LOOP@() $EACH_END@
#define $SLOW_LOOP@() _Pragma(\"unroll 1\") for (int $lane~ = 0; $lane~ < $LANES@; $lane~++)
#define $BOUND@() [$LANES@]
#define $AT@() [$lane~]
#define $LANE@() $lane~
#define $AT_FIRST@() [$FIRST@()]
#endif
#if $RUNS@ == 1
#define $RUN_LOOP@()
#define $RUN_BOUND@()
#define $AT_RUN@()
#define $FIRST@() 0
#if $LANES@ > 1
#define $OFFSET@() + $lane~
#endif
#else
#define $RUN_LOOP@() $EACH_RUN@
#define $RUN_BOUND@() [$RUNS@]
#define $AT_RUN@() [$lane~ / $WIDTH@]
#define $FIRST@() $lane~
#define $OFFSET@() + $lane~ / $WIDTH@ * (GROUP * $WIDTH@) + $lane~ % $WIDTH@
#endif
"
    .replace("GROUP", group)
    .replace('@', suffix)
    .replace('~', &suffix.to_lowercase())
        + &width(suffix, &format!("$WIDTH{suffix}"))
}

/// For vectors of one width: their names, their loads and stores at any address, and their tests.
pub fn width(suffix: &str, width: &str) -> String {
    let wider = [2, 4, 8, 16].map(|count| {
        format!("#elif WIDTH == {count}\n#define $WIDE@(name) name##{count}\n#define $WIDE_WITH@(name, mode) name##{count}##mode\n")
    });
    format!(
        "\
#if WIDTH == 1
#define $WIDE@(name) name
#define $WIDE_WITH@(name, mode) name##mode
{}#endif
#if WIDTH == 1
#define $GET@(element) element
#define $PUT@(element, value) element = value
#define $FOR_ALL@(mask) (mask)
#define $FOR_ANY@(mask) (mask)
#else
#define $GET@(element) $WIDE@(vload)(0, &element)
#define $PUT@(element, value) $WIDE@(vstore)(value, 0, &element)
#define $FOR_ALL@(mask) all(mask)
#define $FOR_ANY@(mask) any(mask)
#endif
",
        wider.concat()
    )
    .replace("WIDTH", width)
    .replace('@', suffix)
}

/// For the accesses that may be aligned.
pub fn aligned(vectors: &[Vector]) -> String {
    let both = |vector: &Vector| {
        let (name, _) = vector.aligned.as_ref()?;
        let (Vector { suffix, space, .. }, element) = (vector, vector.element.c_name());
        let ty = format!("$WIDE{suffix}({element})");
        Some(format!(
            "#if {name}\n\
             #define {name}_GET(element) *({space}const {ty} *)&element\n\
             #define {name}_PUT(element, value) *({space}{ty} *)&element = value\n\
             #else\n\
             #define {name}_GET(element) $GET{suffix}(element)\n\
             #define {name}_PUT(element, value) $PUT{suffix}(element, value)\n\
             #endif\n"
        ))
    };
    vectors.iter().filter_map(both).collect()
}
