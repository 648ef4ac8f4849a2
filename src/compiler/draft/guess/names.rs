//! What a name suggests, where the code itself does not say.

const SIZES: &str = "n m k w h num count cnt size sz len length width height depth rows cols \
    columns nx ny nz dim dims elements elems nelem numel items total pitch lda ldb ldc \
    order wa wb ha hb";
const SMALL: &str = "radius filter mask kernel ksize window taps channel channels iter iters \
    iteration iterations border steps offset inc incx incy pad padding halo bins clusters features classes";
const TUNING: &str = "tile block blocksize tilesize wg wgs wgsize workgroup group local ls ts \
    unroll chunk per wpt vec vector vw batch tsk tsm tsn";

/// The parts of `numRows` or `NUM_ROWS2`, in lower case.
fn parts(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

pub(super) fn has_part(name: &str, words: &str) -> bool {
    // One letter may stand before a word, as in `nrows`.
    let is =
        |part: &str, word: &str| part == word || (word.len() > 2 && part.get(1..) == Some(word));
    parts(name).iter().any(|part| words.split_whitespace().any(|word| is(part, word)))
}

/// It counts elements of the problem.
pub(super) fn is_size(name: &str) -> bool {
    let joined = parts(name).concat();
    (has_part(name, SIZES) || has_part(&joined, SIZES) || joined.starts_with("num"))
        && !is_small(name)
}

/// It does not grow with the problem.
pub(super) fn is_small(name: &str) -> bool {
    has_part(name, SMALL) || is_tuning(name)
}

/// It says how work is cut up, and so should not change the result.
pub(super) fn is_tuning(name: &str) -> bool {
    has_part(name, TUNING)
}

/// The value of an integer that is no size of the problem.
pub(super) fn small_value(name: &str) -> i64 {
    match name {
        _ if has_part(name, "offset start first begin") => 0,
        _ if has_part(name, "inc incx incy stride step") => 1,
        _ if has_part(name, "bins nbins buckets") => 256,
        _ if has_part(name, "iter iters iterations steps") => 64,
        _ if is_tuning(name) || has_part(name, "clusters features classes taps") => 16,
        _ => 3,
    }
}
