//! What the grid needs from a spec, read without cltune.

use toml_edit::{DocumentMut, Item};

pub struct Spec {
    pub sizes: Vec<(String, usize)>,
    pub scalars: Vec<(String, Element, f64)>,
    /// Those that an application binds. Exactly one is written.
    pub buffers: Vec<Buffer>,
}

pub struct Buffer {
    pub name: String,
    pub element: Element,
    /// The lowest value of its `init`, and the first beyond it. An `out` buffer has none.
    pub bounds: Option<[f64; 2]>,
    pub is_written: bool,
}

/// The kernels use only types of four bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    F32,
    I32,
    U32,
}

impl Spec {
    pub fn read(text: &str) -> Spec {
        let spec: DocumentMut = text.parse().unwrap();
        let entries = |table: &str| spec[table].as_table_like().unwrap().iter();
        let sizes = entries("sizes").map(|(name, size)| (name.into(), number(size) as usize));
        let (mut scalars, mut buffers) = (Vec::new(), Vec::new());
        for (name, arg) in entries("args") {
            let element = match arg["type"].as_str().unwrap() {
                "f32" => Element::F32,
                "i32" => Element::I32,
                "u32" => Element::U32,
                other => panic!("the benchmark has no buffers or scalars of {other}"),
            };
            match arg.get("role").and_then(Item::as_str) {
                None => scalars.push((name.into(), element, number(&arg["value"]))),
                Some("scratch") => {}
                Some(role) => {
                    let bound = |end: usize| number(&arg["init"]["uniform"][end]);
                    let bounds = (role != "out").then(|| [0, 1].map(bound));
                    let is_written = role != "in";
                    buffers.push(Buffer { name: name.into(), element, bounds, is_written });
                }
            }
        }
        Spec { sizes: sizes.collect(), scalars, buffers }
    }
}

fn number(item: &Item) -> f64 {
    item.as_float().or(item.as_integer().map(|integer| integer as f64)).unwrap()
}

impl Element {
    pub fn bits(self, value: f64) -> u32 {
        match self {
            Element::F32 => (value as f32).to_bits(),
            Element::I32 => value as i32 as u32,
            Element::U32 => value as u32,
        }
    }

    pub fn describe(self, bits: u32) -> String {
        match self {
            Element::F32 => format!("{:?}", f32::from_bits(bits)),
            _ => self.value(bits).to_string(),
        }
    }

    pub fn value(self, bits: u32) -> f64 {
        match self {
            Element::F32 => f32::from_bits(bits).into(),
            Element::I32 => (bits as i32).into(),
            Element::U32 => bits.into(),
        }
    }
}
