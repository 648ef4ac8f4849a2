use super::*;

fn unicode_forms(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{FEFF}{text}");
    vec![
        text.into(),
        marked.as_bytes().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        marked.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
    ]
}

#[test]
fn every_encoding_and_line_end_gives_the_same_text() {
    let mostly_chinese = format!("// {}\nint x;\n", "一个内核".repeat(10));
    for text in ["x\n", "// café 𝛼\nint x;\n\n", &mostly_chinese] {
        for line_end in ["\n", "\r\n", "\r"] {
            for tail in ["", "\u{1A}"] {
                for bytes in unicode_forms(&(text.replace('\n', line_end) + tail)) {
                    assert_eq!(decode(&bytes).as_deref(), Ok(text), "{bytes:?}");
                }
            }
        }
    }
}

#[test]
fn a_ctrl_z_of_one_byte_may_follow_any_encoding() {
    for bytes in unicode_forms("int x;\n") {
        assert_eq!(decode(&[&bytes[..], &[CTRL_Z]].concat()).unwrap(), "int x;\n", "{bytes:?}");
    }
}

#[test]
fn utf16_without_a_mark_is_refused_with_the_likely_cause() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = "int x;\n".encode_utf16().flat_map(unit).collect();
        assert!(decode(&bytes).unwrap_err().contains("UTF-16 without a byte-order mark"));
    }
}

#[test]
fn only_the_bytes_that_are_not_utf8_are_windows_1252() {
    assert_eq!(decode(b"caf\xE9 \x80\x9F caf\xC3\xA9").unwrap(), "café €Ÿ café");
}

#[test]
fn a_nul_or_a_damaged_encoding_is_not_text() {
    let files: [&[u8]; 6] = [
        b"int x;\n\0int y;\n",
        b"\0",
        b"\xFF\xFEa\0\0\0",
        b"\xFF\xFEa\0b",
        b"\xFF\xFE\0\xD8a\0",
        b"\xFF\xFE\0\0\xFF\xFF\xFF\xFF",
    ];
    for bytes in files {
        assert!(decode(bytes).unwrap_err().starts_with("not a text file"), "{bytes:?}");
    }
}

#[test]
fn a_file_may_reach_the_limit_but_not_pass_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "12345").unwrap();
    assert_eq!(read(file.path(), 5).unwrap(), "12345");
    assert!(read(file.path(), 4).unwrap_err().to_string().contains("limit of 4 bytes"));
}

#[cfg(unix)]
#[test]
fn an_endless_file_is_refused() {
    let error = read(Path::new("/dev/zero"), 1 << 20).unwrap_err();
    assert!(error.to_string().contains("limit of 1 MiB"));
}
