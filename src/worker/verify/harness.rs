//! The host's side of `harness.cl`.

use crate::error::Result;
use crate::opencl::handle::{Context, DeviceHandle, Event, Function, Memory, Program, Queue};
use crate::spec::device::Device;
use crate::spec::element::ElementType;
use crate::spec::scalar::Scalar;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

const SOURCE: &str = include_str!("harness.cl");
const GROUPS_PER_UNIT: usize = 8;
const LARGEST_GROUP: u64 = 128;
const TALLY_BYTES: usize = 32;
/// Read between cold-cache runs: this many times the reported cache, and no less than the bytes
/// below, since NVIDIA reports 4 MB for an L2 of 60 MB.
const EVICTION_FACTOR: u64 = 4;
const LEAST_EVICTION_BYTES: u64 = 256 << 20;

/// An open device, with the kernels that look after data on it.
pub(crate) struct Harness {
    pub context: Context,
    pub queue: Queue,
    pub handle: DeviceHandle,
    pub device: Device,
    /// Always the same shape of launch, since PoCL compiles anew for each.
    groups: usize,
    group: usize,
    tallies: Memory,
    /// Made when caches are first evicted.
    eviction_buffer: Option<Memory>,
    programs: HashMap<ElementType, Program>,
    functions: HashMap<(ElementType, &'static str), Function>,
}

/// A buffer with its type and length.
#[derive(Clone, Copy)]
pub(super) struct Array<'a> {
    pub memory: &'a Memory,
    pub element: ElementType,
    pub len: usize,
}

/// What a float buffer holds.
pub(super) struct Survey {
    /// The power of two nearest below the geometric mean of the non-zero magnitudes.
    pub typical: f64,
    pub first_nan: Option<usize>,
}

impl Harness {
    pub fn open(handle: DeviceHandle, device: Device) -> Result<Harness> {
        let context = Context::new(handle)?;
        let groups = device.compute_units.max(1) as usize * GROUPS_PER_UNIT;
        let group = if device.is_cpu() {
            1
        } else {
            1 << device.max_work_group_size.clamp(1, LARGEST_GROUP).ilog2()
        };
        let (queue, tallies) =
            (Queue::new(&context, handle)?, Memory::new(&context, groups * TALLY_BYTES)?);
        Ok(Harness {
            context,
            queue,
            handle,
            device,
            groups,
            group,
            tallies,
            eviction_buffer: None,
            programs: HashMap::new(),
            functions: HashMap::new(),
        })
    }

    pub(super) fn fill(&mut self, array: Array<'_>, pattern: Scalar) -> Result<()> {
        self.launch("fill", array.element, &[array.memory], &[array.len as u64, pattern.bits()])
            .map(drop)
    }

    pub(super) fn duplicate(&mut self, from: Array<'_>, to: &Memory) -> Result<()> {
        self.launch("duplicate", from.element, &[to, from.memory], &[from.len as u64]).map(drop)
    }

    /// `low` and `span` are integers, or for a float array the result of [`real_bits`].
    pub(super) fn generate(
        &mut self,
        array: Array<'_>,
        key: u64,
        low: u64,
        span: u64,
    ) -> Result<()> {
        self.launch("generate", array.element, &[array.memory], &[array.len as u64, key, low, span])
            .map(drop)
    }

    pub(super) fn digest(&mut self, array: Array<'_>) -> Result<u64> {
        Ok(self.tally("digest", array, None, &[])?[0])
    }

    /// How many elements differ, and the first that does.
    pub(super) fn compare(
        &mut self,
        actual: Array<'_>,
        expected: &Memory,
        rtol: f64,
        atol: f64,
    ) -> Result<Option<(u64, usize)>> {
        let tolerances = [real_bits(actual.element, rtol), real_bits(actual.element, atol)];
        let [count, _, _, first] = self.tally("compare", actual, Some(expected), &tolerances)?;
        // A failing device may report anything.
        Ok((count > 0).then_some((count, (first as usize).min(actual.len - 1))))
    }

    pub(super) fn survey(&mut self, array: Array<'_>, poison: Scalar) -> Result<Survey> {
        let [counted, exponents, nans, first] =
            self.tally("survey", array, None, &[poison.bits()])?;
        let bias = match array.element {
            ElementType::F16 => 15,
            ElementType::F32 => 127,
            _ => 1023,
        };
        let typical = exponents
            .checked_div(counted)
            .map_or(0.0, |exponent| 2f64.powi(exponent as i32 - bias));
        Ok(Survey { typical, first_nan: (nans > 0).then_some(first as usize) })
    }

    /// Pushes everything out of the device's caches. It does so by reading, since written lines
    /// would be flushed during the run that is timed. `element` is as for `spin`.
    pub fn evict_caches(&mut self, element: ElementType) -> Result<()> {
        let bytes = (self.device.cache_size * EVICTION_FACTOR)
            .max(LEAST_EVICTION_BYTES)
            .min(self.device.max_alloc_size) as usize;
        let len = bytes / element.size();
        let eviction_buffer = match self.eviction_buffer.take() {
            Some(eviction_buffer) => eviction_buffer,
            None => {
                // Pages that were never written are all one page of zeros.
                let memory = Memory::new(&self.context, bytes)?;
                self.generate(
                    Array { memory: &memory, element, len },
                    0,
                    0,
                    real_bits(element, 1.0),
                )
                .map(|()| memory)?
            }
        };
        self.digest(Array { memory: &eviction_buffer, element, len })?;
        self.eviction_buffer = Some(eviction_buffer);
        Ok(())
    }

    /// Any `element` will do. One that is in use anyway saves a build.
    pub fn spin(&mut self, element: ElementType, rounds: u64) -> Result<Event> {
        let tallies = self.tallies.share()?;
        self.launch(
            "spin",
            element,
            &[&tallies],
            &[rounds.div_ceil((self.groups * self.group) as u64)],
        )
    }

    fn tally(
        &mut self,
        kernel: &'static str,
        array: Array<'_>,
        other: Option<&Memory>,
        words: &[u64],
    ) -> Result<[u64; 4]> {
        let tallies = self.tallies.share()?;
        let buffers: Vec<&Memory> = [&tallies, array.memory].into_iter().chain(other).collect();
        self.launch(kernel, array.element, &buffers, &[&[array.len as u64], words].concat())?;
        let bytes = self.queue.read(&tallies, 0, self.groups * TALLY_BYTES)?;
        let words: Vec<u64> =
            bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
        Ok(words.as_chunks().0.iter().fold([0, 0, 0, u64::MAX], |sum, [a, b, c, least]| {
            [
                sum[0].wrapping_add(*a),
                sum[1].wrapping_add(*b),
                sum[2].wrapping_add(*c),
                sum[3].min(*least),
            ]
        }))
    }

    fn launch(
        &mut self,
        kernel: &'static str,
        element: ElementType,
        buffers: &[&Memory],
        words: &[u64],
    ) -> Result<Event> {
        if let Entry::Vacant(vacant) = self.programs.entry(element) {
            let bits = ["uchar", "ushort", "uint", "ulong"][element.size().ilog2() as usize];
            let float_bits = if element.is_float() { 8 * element.size() } else { 0 };
            let options = format!(
                "-DBITS={bits} -DELEMENT={} -DFLOAT_BITS={float_bits} -DGROUP={}",
                element.c_name(),
                self.group
            );
            vacant.insert(Program::build(&self.context, self.handle, SOURCE, &options)?);
        }
        let function = match self.functions.entry((element, kernel)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(self.programs[&element].function(kernel)?),
        };
        for (index, buffer) in buffers.iter().enumerate() {
            function.set_buffer(index, buffer)?;
        }
        for (index, word) in words.iter().enumerate() {
            // SAFETY: every kernel of the harness takes its buffers, and then `ulong`s.
            unsafe { function.set_scalar(buffers.len() + index, &word.to_ne_bytes()) }?;
        }
        // SAFETY: each stays below the length that it is given, and writes one tally a group.
        Ok(unsafe { self.queue.launch(function, self.groups * self.group, self.group) }?)
    }
}

/// A number as the harness's `real` for this element type.
pub(super) fn real_bits(element: ElementType, number: f64) -> u64 {
    if element == ElementType::F64 { number.to_bits() } else { (number as f32).to_bits().into() }
}
