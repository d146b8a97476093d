use dragoman_assembly::debugger::{Debugger, Setup};
use dragoman_assembly::machine::{ACCUMULATOR, LC2, LC3, LC3_SECOND_EDITION};
use dragoman_assembly::simulator::{Options, Recorder, Simulator, Stop};
use dragoman_assembly::{Format, Image, Place};
use dragoman_base::{Language, Sources, render_rich};
use fastrand::Rng;

use crate::{assemble, block, cells, file};

/// A loop of random instructions, which read and write their own code, the data after it and system memory.
fn random_program(random: &mut Rng, is_lc2: bool) -> Sources {
    const LENGTH: usize = 24;
    let lines = (0..LENGTH).map(|index| {
        let [d, s, t] = [(); 3].map(|()| random.u8(..7));
        let (small, ahead, any) = (random.i8(-16..16), random.usize(index + 1..=LENGTH), random.usize(..LENGTH));
        let data = random.usize(..4);
        let line = match random.u8(..20) {
            0..=2 => format!("ADD R{d}, R{s}, R{t}"),
            3..=5 => format!("ADD R{d}, R{s}, #{small}"),
            6 => format!("AND R{d}, R{s}, R{t}"),
            7 => format!("AND R{d}, R{s}, #{small}"),
            8 => format!("NOT R{d}, R{s}"),
            9 => format!("{} R{d}, L{any}", ["LD", "LEA", "LDI"][random.usize(..3)]),
            10 | 11 => format!("{} R{d}, D{data}", ["LD", "ST", "LDI", "STI"][random.usize(..4)]),
            12 => format!("{} R{d}, R{s}, #{}", ["LDR", "STR"][random.usize(..2)], small.abs()),
            13..=15 => format!("BR{} L{ahead}", ["n", "z", "p", "nz", "np", "zp", "nzp"][random.usize(..7)]),
            16 => format!("LD R{d}, L{any}|ST R{d}, SLOT"),
            17 => "JSR SUB".into(),
            18 => format!("LEA R7, SUB|JSRR R7{}", if is_lc2 { ", #0" } else { "" }),
            _ => ["OUT", "TRAP x30"][random.usize(..2)].into(),
        };
        format!("L{index} {line}|")
    });
    let data = "D0 .FILL x4000|D1 .FILL 7|D2 .FILL D1|D3 .BLKW 1";
    let routines = format!("SUB ADD R1, R1, #1|SLOT NOP|RET|T ADD R2, R2, #1|{}", if is_lc2 { "RET" } else { "RTI" });
    block(&format!("{}L{LENGTH} BR L0|{routines}|{data}|.ORIG x30|.FILL T", lines.collect::<String>()))
}

#[test]
fn the_fast_loop_agrees_with_single_steps() {
    let mut long_runs = 0;
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let machine = [&LC2, &LC3, &LC3_SECOND_EDITION][seed as usize % 3];
        let sources = random_program(&mut random, seed % 3 == 0);
        let image = assemble(machine, &sources);
        let limit = random.u64(4_000..8_000);
        let [mut fast, mut slow] = [(); 2].map(|()| (Simulator::new(&image, Options::default()), Recorder::default()));
        let stop = fast.0.run(&mut fast.1, limit);
        let slow_stop =
            (0..limit).find_map(|_| slow.0.step(&mut slow.1).err()).unwrap_or_else(|| slow.0.run(&mut slow.1, limit));
        let outcome = |(simulator, console): (Simulator, Recorder)| {
            (*simulator.processor(), simulator.changed().collect::<Vec<_>>(), console.output, console.warnings)
        };
        assert_eq!((stop, outcome(fast)), (slow_stop, outcome(slow)), "seed {seed}");
        long_runs += usize::from(stop == Stop::StepLimit);
    }
    assert!(long_runs >= 40, "only {long_runs} programs ran long enough to test the fast loop");
}

#[test]
fn stepping_back_undoes_everything() {
    for seed in 0..40 {
        let sources = random_program(&mut Rng::with_seed(seed), false);
        let image = assemble(&LC3, &sources);
        let mut debugger = Debugger::new(&image, &sources, Setup::default());
        let mut after = |command| {
            debugger.command(command).unwrap();
            debugger.advance(1_000).unwrap();
            let simulator = debugger.simulator();
            let memory: Vec<u16> = (0x2FF0..0x3040).map(|address| simulator.get(Place::Memory(address))).collect();
            let frames: Vec<String> = debugger.frames().collect();
            (*simulator.processor(), memory, simulator.changed().count(), frames, debugger.output().to_vec())
        };
        let (start, later) = (after("back"), after("step 300"));
        assert_eq!(after("reverse"), start, "seed {seed}");
        assert_eq!(after("step 300"), later, "seed {seed}");
    }
}

#[test]
fn a_disassembly_assembles_to_the_same_words() {
    let mut random = Rng::with_seed(1);
    for machine in [&LC2, &LC3] {
        let bytes: Vec<u8> =
            [0x31, 0x00].into_iter().chain(std::iter::repeat_with(|| random.u8(..)).take(4_000)).collect();
        let mut object = file("a.obj", bytes);
        let text = machine.show("asm", &mut object).0.to_text();
        assert_eq!(cells(&assemble(machine, &Sources::single("a.asm", &text))), cells(&assemble(machine, &object)));
    }
}

#[test]
fn no_input_makes_a_stage_panic() {
    let words = "\n \n \n \n.ORIG\tx3000 .ORIG xFFFF .END .FILL .BLKW .STRINGZ ADD LD BR JSRR NOP HALT MOV STO CX R1 R7 A b1 \
                 , : ; \" ' \\ \"é\" #-1 70000 @1 @-1 x- é \0 1111000000100101 3000";
    let words: Vec<&str> = words.split(' ').collect();
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let text: Vec<&str> = (0..random.usize(..30)).map(|_| words[random.usize(..words.len())]).collect();
        let machine = [&LC2, &LC3, &ACCUMULATOR][seed as usize % 3];
        let name = ["a.asm", "a.asm", "a.asm", "a.asm", "a.obj", "a.hex", "a.bin"][random.usize(..7)];
        let mut sources = file(name, text.join(" ").replace(".BLKW 3000", ".BLKW 3"));
        for stage in machine.stages() {
            machine.show(stage.name, &mut sources).0.to_text();
        }
        let (image, diagnostics) = Image::load(machine, &sources);
        for diagnostic in &diagnostics {
            assert!(render_rich(diagnostic, &sources, false).contains(diagnostic.severity.name()));
        }
        assert!(Format::Listing.write(&image, &sources).is_ok());
        let mut simulator = Simulator::new(&image, Options::default());
        let stop = simulator.run(&mut Recorder::default(), 100);
        assert!(stop.is_normal(machine) || simulator.explain(stop, &sources).is_some(), "seed {seed}");
    }
}
