use super::code;

#[test]
fn comments_and_layout_leave_the_code_as_it_is() {
    for (first, second) in [
        ("int a=b+1;// one\n", "/* two\n lines */\nint  a = b\n\t+ 1 ;"),
        ("#line 1 \"a.cl\"\nx;\n#line 7 \"b.h\"\ny;", "x; y;"),
        ("#define F(x) ((x)*2)\nF(1)", "  #  define F(x) \\\n ( (x) * 2 ) // twice\n\nF (1)"),
        ("a=-b;c[e+1]=1.5e-3f;", "a = - b; c[e + 1] = 1.5e-3f;"),
        ("#define P(a,b) a##b\nx=1;", "#define P(a, b) a ## b\nx = 1;"),
    ] {
        assert_eq!(code(first, ""), code(second, ""));
    }
}

#[test]
fn a_space_or_a_line_that_changes_the_meaning_changes_the_code() {
    for (first, second) in [
        ("a - -b", "a --b"),
        ("a+ ++b", "a++ +b"),
        ("a & &b", "a &&b"),
        ("unsigned int x", "unsignedint x"),
        ("#define F(x) x\n", "#define F (x) x\n"),
        ("#define A 1\n+ 2", "#define A 1 + 2"),
        ("x;\n#define A\n", "x; #define A\n"),
        ("\"a b\"", "\"a  b\""),
        ("\"a // b\"", "\"a // c\""),
        ("1e-3", "1e - 3"),
        ("1.e-3", "1.e- 3"),
        ("1.5", "1 .5"),
        ("L'x'", "L 'x'"),
        ("a; // c\nb;", "a; // c \\\nb;"),
        ("a; // c\nb;", "a; // c ??/\nb;"),
        ("x = __LINE__;", "\nx = __LINE__;"),
        ("#define P(a,b) a##b\nP(__LI,NE__)", "#define P(a,b) a##b\n\nP(__LI,NE__)"),
        ("#define S(x) sizeof(#x)\nS(a+b)", "#define S(x) sizeof(#x)\nS(a + b)"),
    ] {
        assert_ne!(code(first, ""), code(second, ""));
    }
    assert_ne!(code("x = AT;", "-DAT=__LINE__"), code("\nx = AT;", "-DAT=__LINE__"));
}
