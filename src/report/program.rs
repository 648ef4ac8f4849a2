//! A recorded program's kernels, by share and gain.

use super::chart::tenths;
use super::words;
use crate::capture::{Gains, Recording, findings};
use crate::wording::units;
use maud::{Markup, html};

const HEADINGS: [&str; 5] = ["kernel", "launches", "share of device time", "speed-up", "winner"];

pub(super) fn section(recording: &Recording, gains: &Gains) -> Markup {
    html! {
        section.kernel {
            h2 { (words::shortened(&recording.command_line(), 80)) }
            p {
                "Its kernels take " (units::time(recording.time_ns())) ", its transfers "
                (units::time(recording.transfer_ns)) " and its builds " (units::time(recording.build_ns))
                ". With the winners, the kernels should be " b { (units::times(gains.speedup)) } " as fast."
            }
            @for finding in findings(recording) { p { "Note: " (finding) "." } }
            table.winners {
                tr.head { @for heading in HEADINGS { th { (heading) } } }
                @for (kernel, gain) in recording.kernels.iter().zip(&gains.kernels) {
                    @let share = recording.share(kernel.time_ns());
                    tr {
                        th { (kernel.name) }
                        td { (units::grouped(kernel.launches())) }
                        td {
                            span.gain {
                                b { (units::share(share)) }
                                span.track { i style={ "width:" (tenths(100.0 * share)) "%" } {} }
                            }
                        }
                        td { b { (units::times(gain.speedup)) } }
                        td.long { (words::prose(&gain.how)) }
                    }
                }
            }
        }
    }
}
