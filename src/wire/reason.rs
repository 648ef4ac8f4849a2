//! Why a launch was not recorded, or not replaced.

macro_rules! reasons {
    ($($name:ident => $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason { $($name),* }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$name),*];

            pub fn text(self) -> &'static str {
                match self { $(Reason::$name => $text),* }
            }
        }
    };
}

reasons! {
    FromBinary => "its program came from a binary whose source was never seen. Turn off the program's \
        kernel cache, as with OPENCV_OPENCL_CACHE_ENABLE=0 or PYOPENCL_NO_CACHE=1, or delete that cache",
    NoSource => "its program was not built from source in one step",
    SeveralBuilds => "its program was built in several ways for several devices",
    SeveralHeaders => "it includes a name that several different headers have, and drivers differ in which they take",
    OptionsFromOutside => "a variable such as POCL_EXTRA_BUILD_FLAGS or AMD_OCL_BUILD_OPTIONS changes its build",
    UnknownArgument => "it takes shared virtual memory, or an argument that was not seen to be set",
    Task => "it is launched as a task",

    Overlap => "two of its buffers overlap in part",
    NoRoom => "its data is beyond the limit on disk or in memory",
    NotWritten => "its data could not be written to the disk",
    NotRead => "its data could not be read from the device",
    Unchanged => "its launch changed no buffer",

    NoWinner => "it has not been tuned",
    OtherBuild => "a kernel of this name was tuned, but with another source or other build options",
    OtherDevice => "it was tuned on another device",
    OtherSize => "it was tuned at a global size that is not near this one",
    OtherLocal => "it was tuned for another local size, or with another use of a global offset",
    OtherArguments => "it was tuned for other kinds of arguments, or for far smaller buffers",
    OtherAliasing => "its buffers are shared or overlap in another way than when it was tuned",
    NoGain => "nothing that was tried is faster than the program's own launch",
    Conditions => "no faster variant holds for these sizes and scalars",
    Refused => "the driver refused the faster variant",
}
