//! Reads a buffer's `init` and `expect`.

use super::Reader;
use super::args::by_field;
use super::names::{SAME_DATA, Sees};
use super::node::{Node, Read};
use crate::spec::{DataFile, Init, TypeRef};
use crate::text::diagnostic::Diagnostic;

impl Reader<'_> {
    /// `ty` is the buffer's type, unless this is for one of its fields.
    pub(super) fn init(&mut self, node: Node<'_>, ty: Option<TypeRef>) -> Read<Init> {
        let table = node.table().unwrap_or_default();
        match (node.as_str(), table.get("fields")) {
            (Some("random"), _) => Ok(Init::Random),
            (Some("zeros"), _) => Ok(Init::Zeros),
            (_, Some(fields)) => {
                table.allow_only(&["fields"])?;
                let Some(ty @ TypeRef::Struct(_)) = ty else {
                    return Err(fields.fault("only a buffer of structs has fields"));
                };
                let given = by_field(fields, &self.types.widest(ty).fields)?;
                let each = given.into_iter().map(|it| it.map_or(Ok(Init::Random), |it| self.init(it, None)));
                each.collect::<Read<_>>().map(Init::Fields)
            }
            _ => self.content(node, || {
                node.fault("unknown kind of `init`").hint(
                    "write \"random\", \"zeros\", { uniform = [lo, hi] }, { normal = [mean, deviation] }, \
                     { expr = \"i % 7\" }, { file = \"x.npy\" } or { raw = \"x.bin\" }",
                )
            }),
        }
    }

    pub(super) fn expect(&mut self, node: Node<'_>) -> Read<Init> {
        if node.as_str().is_some() {
            return self.data_file(node, false, None);
        }
        let content = self.content(node, || {
            node.fault("unknown kind of `expect`")
                .hint("write \"x.npy\", { expr = \"2 * i\" } or { raw = \"x.bin\" }")
        })?;
        match content {
            Init::Uniform(_, None) | Init::Normal(_, None) => {
                Err(node.fault("no kernel can match random values that have no `seed`"))
            }
            _ => Ok(content),
        }
    }

    /// The forms that `init` and `expect` share.
    fn content(&mut self, node: Node<'_>, unknown: impl Fn() -> Diagnostic) -> Read<Init> {
        let table = node.table().map_err(|_| unknown())?;
        table.allow_only(&["uniform", "normal", "seed", "expr", "file", "key", "raw"])?;
        let forms = table.entries.iter().filter(|entry| !["seed", "key"].contains(&entry.key));
        let [entry] = Vec::from_iter(forms)[..] else { return Err(unknown()) };
        let seed = table.get("seed").map(|seed| match entry.key {
            "uniform" | "normal" => {
                seed.literal()?.as_int().ok_or_else(|| seed.mismatch("an integer"))
            }
            _ => Err(seed.fault("only `uniform` and `normal` take a seed")),
        });
        let key = table.get("key").map(|key| match entry.key {
            "file" => key.string().map(String::from),
            _ => Err(key.fault("only a .npz `file` takes a key")),
        });
        let (seed, key) = (seed.transpose()?, key.transpose()?);
        match (entry.key, &entry.node.items()[..]) {
            ("expr", _) => Ok(Init::Expr(Box::new(self.formula(entry.node, Sees::Element)?))),
            ("file" | "raw", _) => self.data_file(entry.node, entry.key == "raw", key),
            (form, &[first, second]) => {
                let sees = Sees::Problem(SAME_DATA);
                let both = Box::new([self.formula(first, sees)?, self.formula(second, sees)?]);
                Ok(if form == "normal" {
                    Init::Normal(both, seed)
                } else {
                    Init::Uniform(both, seed)
                })
            }
            ("normal", _) => Err(entry
                .node
                .fault("`normal` takes a mean and a standard deviation, such as [0, 1]")),
            _ => Err(entry.node.fault("`uniform` takes two bounds, such as [0, 1]")),
        }
    }

    fn data_file(&mut self, node: Node<'_>, is_raw: bool, key: Option<String>) -> Read<Init> {
        let path = node.string()?;
        if !self.data.contains_key(path) {
            let hash = self.origin.data_hash(path).map_err(|message| node.fault(message))?;
            self.data.insert(path.into(), hash);
        }
        Ok(Init::File(DataFile { path: path.into(), is_raw, key }))
    }
}
