//! The host's side of `harness.cl`.

use crate::error::Result;
use crate::opencl::handle::{Context, DeviceHandle, Event, Function, Memory, Program, Queue};
use crate::opencl::status::Called;
use crate::spec::device::Device;
use crate::spec::element::ElementType;
use crate::spec::plan::Buffer;
use crate::spec::scalar::Scalar;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

const SOURCE: &str = include_str!("harness.cl");
const GROUPS_PER_UNIT: usize = 8;
const LARGEST_GROUP: u64 = 128;
/// The most elements that one work-item takes. A kernel may pass over them twice, and llvmpipe ends
/// its loops after 65,535 turns in all.
const LONGEST_RUN: usize = 1 << 14;
const TALLY_BYTES: usize = 64;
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
    least_groups: usize,
    /// It changes only if the driver refuses it, since PoCL compiles anew for each.
    group: usize,
    tallies: Memory,
    /// The longest run of one work-item with which the kernels have passed their test.
    tested_runs: HashMap<ElementType, usize>,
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
    /// How many elements are neither 0 nor beyond the survey's limit.
    pub counted: u64,
    /// The power of two nearest below the geometric mean of their magnitudes, or 0 if there are none.
    pub typical: f64,
    pub first_nan: Option<usize>,
}

/// An element passes if its error is at most `atol + rtol * (|expected| + margin)`.
#[derive(Clone, Copy)]
pub(super) struct Tolerance<'a> {
    pub rtol: f64,
    pub atol: f64,
    pub margin: f64,
    /// A margin for each element, in place of `margin` where it is larger, and the most that it may be.
    pub sensitivity: Option<(&'a Memory, f64)>,
    pub poison: Scalar,
    /// Whether any NaN passes for an expected NaN.
    pub allows_nan: bool,
    /// Whether a NaN passes for an expected infinity.
    pub allows_overflow: bool,
}

/// The elements that are beyond a tolerance.
pub(super) struct Difference {
    pub count: u64,
    pub first: usize,
    /// Infinite if one of them is not finite.
    pub largest_error: f64,
    pub needed_rtol: f64,
}

impl<'a> Array<'a> {
    pub fn of(memory: &'a Memory, buffer: &Buffer) -> Array<'a> {
        Array { memory, element: buffer.element(), len: buffer.elements() }
    }
}

impl Tolerance<'_> {
    pub fn exact(poison: Scalar) -> Self {
        Tolerance {
            rtol: 0.0,
            atol: 0.0,
            margin: 0.0,
            sensitivity: None,
            poison,
            allows_nan: false,
            allows_overflow: false,
        }
    }
}

impl Harness {
    pub fn open(handle: DeviceHandle, device: Device) -> Result<Harness> {
        let context = Context::new(handle)?;
        let least_groups = device.compute_units.max(1) as usize * GROUPS_PER_UNIT;
        let group =
            if device.is_cpu() { 1 } else { 1 << device.group_limit().min(LARGEST_GROUP).ilog2() };
        let (queue, tallies) =
            (Queue::new(&context, handle)?, Memory::new(&context, least_groups * TALLY_BYTES)?);
        Ok(Harness {
            context,
            queue,
            handle,
            device,
            least_groups,
            group,
            tallies,
            tested_runs: HashMap::new(),
            eviction_buffer: None,
            programs: HashMap::new(),
            functions: HashMap::new(),
        })
    }

    /// Tests the kernels with loops as long as a buffer of this length needs. Names one that fails.
    pub fn test(&mut self, element: ElementType, len: usize) -> Result<Option<&'static str>> {
        loop {
            // A refused launch makes the groups smaller, and so the runs longer.
            let run = len.div_ceil(self.groups(len) * self.group).next_power_of_two();
            if self.tested_runs.get(&element).is_some_and(|&tested| tested >= run) {
                return Ok(None);
            }
            let least_groups = std::mem::replace(&mut self.least_groups, 1);
            let failed = self.plant_difference(element, self.group * run);
            self.least_groups = least_groups;
            if let Some(kernel) = failed? {
                return Ok(Some(kernel));
            }
            self.tested_runs.insert(element, run);
        }
    }

    fn plant_difference(
        &mut self,
        element: ElementType,
        len: usize,
    ) -> Result<Option<&'static str>> {
        let bytes = len * element.size();
        let (original, copy) =
            (Memory::new(&self.context, bytes)?, Memory::new(&self.context, bytes)?);
        // As floats, both are ordinary numbers at every width.
        let [filler, planted] = [0x3c, 0x42].map(|byte| Scalar::from_bytes(element, &[byte; 8]));
        let array = Array { memory: &original, element, len };
        self.queue.write(&original, 0, &vec![0; bytes])?;
        self.fill(array, filler)?;
        let filled = self.queue.read(&original, 0, bytes)?;
        if filled != filler.as_bytes().repeat(len) {
            return Ok(Some("fill"));
        }
        self.queue.write(&copy, 0, &filled)?;
        self.queue.write(&copy, bytes - element.size(), planted.as_bytes())?;
        let changed = Array { memory: &copy, ..array };
        if self.digest(array)? == self.digest(changed)? {
            return Ok(Some("digest"));
        }
        let found = self.compare(changed, &original, Tolerance::exact(filler))?;
        let is_seen = found.is_some_and(|found| (found.count, found.first) == (1, len - 1));
        Ok((!is_seen).then_some("compare"))
    }

    pub(super) fn upload(&self, bytes: &[u8]) -> Called<Memory> {
        let memory = Memory::new(&self.context, bytes.len())?;
        self.queue.write(&memory, 0, bytes).map(|()| memory)
    }

    pub(super) fn read(&self, array: Array<'_>) -> Called<Vec<u8>> {
        self.queue.read(array.memory, 0, array.len * array.element.size())
    }

    pub(super) fn fill(&mut self, array: Array<'_>, pattern: Scalar) -> Result<()> {
        self.apply("fill", array, &[], &[pattern.bits()])
    }

    pub(super) fn duplicate(&mut self, from: Array<'_>, to: &Memory) -> Result<()> {
        self.apply("duplicate", Array { memory: to, ..from }, &[from.memory], &[])
    }

    /// `low` and `span` are integers, or for a float array the result of [`real_bits`].
    pub(super) fn generate(
        &mut self,
        array: Array<'_>,
        key: u64,
        low: u64,
        span: u64,
    ) -> Result<()> {
        self.apply("generate", array, &[], &[key, low, span])
    }

    pub(super) fn digest(&mut self, array: Array<'_>) -> Result<u64> {
        Ok(self.tally("digest", array, &[], &[1])?[0])
    }

    /// The same for any order of the elements.
    pub(super) fn unordered_digest(&mut self, array: Array<'_>) -> Result<u32> {
        Ok(self.tally("digest", array, &[], &[0])?[0] as u32)
    }

    pub(super) fn compare(
        &mut self,
        actual: Array<'_>,
        expected: &Memory,
        tolerance: Tolerance<'_>,
    ) -> Result<Option<Difference>> {
        let Tolerance { rtol, atol, margin, poison, allows_nan, allows_overflow, .. } = tolerance;
        // The kernel reads no sensitivity unless that may exceed the margin.
        let (sensitivity, most) = tolerance.sensitivity.unwrap_or((expected, margin));
        let numbers = [rtol, atol, margin, most].map(|number| real_bits(actual.element, number));
        let words = [&numbers[..], &[poison.bits(), allows_nan.into(), allows_overflow.into()]];
        let [count, _, first, largest, needed] =
            self.tally("compare", actual, &[expected, sensitivity], &words.concat())?;
        let real = |bits: u64| match actual.element {
            ElementType::F64 => f64::from_bits(bits),
            _ => f32::from_bits(bits as u32).into(),
        };
        Ok((count > 0).then(|| Difference {
            count,
            // A failing device may report anything.
            first: (!first as usize).min(actual.len - 1),
            largest_error: real(largest),
            needed_rtol: real(needed),
        }))
    }

    /// Of the magnitudes under `limit`, which is a power of two or infinite.
    pub(super) fn survey(
        &mut self,
        array: Array<'_>,
        limit: f64,
        poison: Scalar,
        allows_nan: bool,
    ) -> Result<Survey> {
        let bias = match array.element {
            ElementType::F16 => 15,
            ElementType::F32 => 127,
            _ => 1023,
        };
        let limit = (limit.log2().round() + f64::from(bias)).min(f64::from(2 * bias + 1)) as u64;
        let [counted, exponents, first, ..] =
            self.tally("survey", array, &[], &[limit, poison.bits(), allows_nan.into()])?;
        let typical = exponents
            .checked_div(counted)
            .map_or(0.0, |exponent| 2f64.powi(exponent as i32 - bias));
        Ok(Survey { counted, typical, first_nan: (first > 0).then_some(!first as usize) })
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
        self.launch("spin", Array { memory: &tallies, element, len: rounds as usize }, &[], &[])
    }

    /// Runs a kernel that takes the array, the other buffers, the array's length, and the words.
    /// Every buffer must have what the kernel needs for that length.
    pub(super) fn apply(
        &mut self,
        kernel: &'static str,
        array: Array<'_>,
        others: &[&Memory],
        words: &[u64],
    ) -> Result<()> {
        self.launch(kernel, array, others, words).map(drop)
    }

    /// As `apply`, for a kernel that reports two sums and three maxima.
    fn tally(
        &mut self,
        kernel: &'static str,
        array: Array<'_>,
        others: &[&Memory],
        words: &[u64],
    ) -> Result<[u64; 5]> {
        // Enough for groups of one work-item, should the driver refuse all others.
        let room = array.len.div_ceil(LONGEST_RUN) * TALLY_BYTES;
        if self.tallies.bytes()? < room as u64 {
            self.tallies = Memory::new(&self.context, room)?;
        }
        let tallies = self.tallies.share()?;
        let buffers = [&[array.memory], others].concat();
        self.launch(kernel, Array { memory: &tallies, ..array }, &buffers, words)?;
        let bytes = self.queue.read(&tallies, 0, self.groups(array.len) * TALLY_BYTES)?;
        let words: Vec<u64> =
            bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
        Ok(words.as_chunks().0.iter().fold([0; 5], |all, &[a, b, _, _, c, d, e, _]| {
            [
                all[0].wrapping_add(a),
                all[1].wrapping_add(b),
                all[2].max(c),
                all[3].max(d),
                all[4].max(e),
            ]
        }))
    }

    fn groups(&self, len: usize) -> usize {
        len.div_ceil(self.group * LONGEST_RUN).max(self.least_groups)
    }

    fn launch(
        &mut self,
        kernel: &'static str,
        Array { memory, element, len }: Array<'_>,
        others: &[&Memory],
        words: &[u64],
    ) -> Result<Event> {
        if let Entry::Vacant(vacant) = self.programs.entry(element) {
            let bits = ["uchar", "ushort", "uint", "ulong"][element.size().ilog2() as usize];
            let float_bits = if element.is_float() { 8 * element.size() } else { 0 };
            let options = format!(
                "-DBITS={bits} -DELEMENT={} -DFLOAT_BITS={float_bits} -DLARGEST_GROUP={}",
                element.c_name(),
                self.group
            );
            vacant.insert(Program::build(&self.context, self.handle, SOURCE, &options)?);
        }
        let function = match self.functions.entry((element, kernel)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(self.programs[&element].function(kernel)?),
        };
        for (index, buffer) in [memory].iter().chain(others).enumerate() {
            function.set_buffer(index, buffer)?;
        }
        for (index, word) in [len as u64].iter().chain(words).enumerate() {
            // SAFETY: every kernel of the harness takes its buffers, and then `ulong`s.
            unsafe { function.set_scalar(1 + others.len() + index, &word.to_ne_bytes()) }?;
        }
        // A kernel's own limit may be below the device's. NVIDIA understates it, so the launch decides.
        let (function, first_group) = (&self.functions[&(element, kernel)], self.group);
        loop {
            // SAFETY: each stays below the length that it is given, and writes one tally a group.
            match unsafe { self.queue.launch(function, self.groups(len) * self.group, self.group) }
            {
                Ok(event) => return Ok(event),
                Err(status) if status.is_over_limit() && self.group > 1 => self.group /= 2,
                Err(status) => {
                    self.group = first_group;
                    return Err(status.into());
                }
            }
        }
    }
}

/// A number as the harness's `real` for this element type.
pub(super) fn real_bits(element: ElementType, number: f64) -> u64 {
    if element == ElementType::F64 { number.to_bits() } else { (number as f32).to_bits().into() }
}

/// The gap between 1 and the next float of this type.
pub(super) fn epsilon(element: ElementType) -> f64 {
    match element {
        ElementType::F16 => half::f16::EPSILON.into(),
        ElementType::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}
