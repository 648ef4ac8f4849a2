//! One buffer or image on the device: what kernels are given, and the parts that cltune works on.

use super::answer::Answer;
use super::guarded::{self, Guarded};
use super::harness::{Array, Harness};
use super::part::Part;
use super::start::Start;
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::spec::BufferSpec;
use crate::spec::element::ElementType;
use crate::spec::plan::{Buffer, Form, Role};
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;

pub(super) struct Held {
    /// None for a scratch buffer. They may share the guarded memory, and so go before it does.
    pub parts: Vec<HeldPart>,
    /// For an image, it holds a copy of the pixels.
    pub guarded: Guarded,
    image: Option<Memory>,
    /// For each field of its structs, the offsets of its numbers.
    offsets: Vec<Memory>,
    /// For a scratch buffer this is the reference's; each config has a length of its own.
    pub buffer: Buffer,
    /// Of its content before any run.
    pub digest: u64,
    /// Its place among the spec's buffers, and the data set's seed. They decide its poison.
    mark: (usize, u32),
}

pub(super) struct HeldPart {
    pub part: Part,
    /// The guarded memory, or for a field a copy of its numbers.
    pub memory: Memory,
    pub poison: Scalar,
    /// For an input.
    pub start: Option<Start>,
    /// Of an output's content before any run.
    pub digest: u64,
    /// For an output that is checked.
    pub answer: Option<Answer>,
}

impl Held {
    /// As yet without content.
    pub fn new(
        harness: &Harness,
        scope: &mut Scope<'_>,
        spec: &BufferSpec,
        buffer: &Buffer,
        place: usize,
    ) -> Result<Held> {
        let poison = |element| guarded::poison(element, place, 0);
        let mut held = Held {
            parts: Vec::new(),
            image: buffer.image().map(|_| Memory::like(&harness.context, buffer)).transpose()?,
            guarded: Guarded::new(harness, buffer.bytes(), poison(buffer.element()))?,
            offsets: Vec::new(),
            buffer: buffer.clone(),
            digest: 0,
            mark: (place, 0),
        };
        if let Form::Records(layout) = &buffer.form {
            for field in &layout.fields {
                let offsets = field.offsets.iter().flat_map(|&at| (at as u64).to_ne_bytes());
                held.offsets.push(harness.upload(&Vec::from_iter(offsets))?);
            }
        }
        if buffer.role() == Role::Scratch {
            return Ok(held);
        }
        for part in Part::all(scope.spec, scope.problem, spec, buffer) {
            let start =
                buffer.role().is_input().then(|| Start::new(harness, scope, &part, &spec.init));
            let memory = match buffer.form {
                Form::Records(_) => Memory::new(&harness.context, part.numbers.bytes())?,
                Form::Plain | Form::Image(_) => held.guarded.inside.share()?,
            };
            let (start, poison) = (start.transpose()?, poison(part.numbers.element()));
            held.parts.push(HeldPart { part, memory, poison, start, digest: 0, answer: None });
        }
        Ok(held)
    }

    /// What a kernel is given.
    pub fn memory(&self) -> &Memory {
        self.image.as_ref().unwrap_or(&self.guarded.inside)
    }

    pub fn array(&self) -> Array<'_> {
        Array::of(&self.guarded.inside, &self.buffer)
    }

    /// What a kernel would find in it.
    pub fn read(&self, harness: &Harness) -> Result<Vec<u8>> {
        let Some(image) = &self.image else {
            return Ok(harness.queue.read(&self.guarded.inside, 0, self.buffer.bytes())?);
        };
        let mut pixels = vec![0; self.buffer.bytes()];
        harness.queue.read_whole(image, &self.buffer, &mut pixels)?;
        Ok(pixels)
    }

    pub fn choose_poison(&mut self, seed: u32) {
        self.mark.1 = seed;
        let poison = |element| guarded::poison(element, self.mark.0, seed);
        self.guarded.poison = poison(self.buffer.element());
        self.parts.iter_mut().for_each(|own| own.poison = poison(own.part.numbers.element()));
    }

    /// Poisons it and its guards. `buffer` is what it is in the plan that will run.
    pub fn poison(&self, harness: &mut Harness, buffer: &Buffer) -> Result<()> {
        self.guarded.poison_all(harness, buffer)?;
        self.each_field(buffer, |_, element, len, offsets, [width, stride]| {
            let poison = guarded::poison(element, self.mark.0, self.mark.1).bits();
            let records = Array { memory: &self.guarded.inside, element, len };
            harness.apply("fill_field", records, &[offsets], &[width, stride, poison])
        })?;
        if buffer.role().is_input() { Ok(()) } else { self.write_image(harness) }
    }

    pub fn restore(&self, harness: &mut Harness) -> Result<()> {
        self.restore_each(harness, HeldPart::restore)
    }

    /// Gives an input the content that `make` gives its parts.
    pub fn restore_each(
        &self,
        harness: &mut Harness,
        make: impl Fn(&HeldPart, &mut Harness) -> Result<()>,
    ) -> Result<()> {
        if !self.buffer.role().is_input() {
            return Ok(());
        }
        self.parts.iter().try_for_each(|own| make(own, harness))?;
        self.publish(harness)
    }

    /// Gives kernels what its parts hold.
    pub fn publish(&self, harness: &mut Harness) -> Result<()> {
        self.move_fields(harness, "scatter")?;
        self.write_image(harness)
    }

    /// Gives its parts what kernels have left.
    pub fn collect(&self, harness: &mut Harness) -> Result<()> {
        if self.image.is_some() {
            harness.queue.write(&self.guarded.inside, 0, &self.read(harness)?)?;
        }
        self.move_fields(harness, "gather")
    }

    /// Pixels go through the host. NVIDIA refuses to copy between a buffer and an array of 1D images,
    /// and PoCL 3.1 crashes on a copy between a sub-buffer and any image.
    fn write_image(&self, harness: &Harness) -> Result<()> {
        let Some(image) = &self.image else { return Ok(()) };
        let pixels = harness.queue.read(&self.guarded.inside, 0, self.buffer.bytes())?;
        Ok(harness.queue.write_whole(image, &self.buffer, &pixels)?)
    }

    fn move_fields(&self, harness: &mut Harness, kernel: &'static str) -> Result<()> {
        self.each_field(&self.buffer, |place, _, _, offsets, shape| {
            harness.apply(
                kernel,
                self.parts[place].array(),
                &[&self.guarded.inside, offsets],
                &shape,
            )
        })
    }

    /// Visits each field with its place, its type, its length, its offsets, and the numbers and bytes
    /// in one struct.
    fn each_field(
        &self,
        buffer: &Buffer,
        mut visit: impl FnMut(usize, ElementType, usize, &Memory, [u64; 2]) -> Result<()>,
    ) -> Result<()> {
        let Form::Records(layout) = &buffer.form else { return Ok(()) };
        layout.fields.iter().zip(&self.offsets).enumerate().try_for_each(
            |(place, (field, offsets))| {
                let width = field.offsets.len();
                let len = buffer.bytes() / layout.bytes * width;
                visit(place, field.element, len, offsets, [width as u64, layout.bytes as u64])
            },
        )
    }
}

impl HeldPart {
    pub fn array(&self) -> Array<'_> {
        Array::of(&self.memory, &self.part.numbers)
    }

    pub fn restore(&self, harness: &mut Harness) -> Result<()> {
        self.start.as_ref().map_or(Ok(()), |start| start.restore(harness, self.array()))
    }
}
