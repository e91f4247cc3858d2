//! The whole runtime on one thread and a clock of its own, through crashes and failed commits.
//!
//! The machine, the driver, the outbox, SQLite and the sandbox are the real ones. A seed decides what the clients ask,
//! how long each read, write and request takes, and which writes go wrong.
//!
//! `TOOLWRIGHT_SEEDS=100..200` runs other seeds. A failure prints its seed and all that happened.

mod audit;
mod clients;
mod process;
mod world;

use std::ops::Range;
use std::sync::Arc;

use self::clients::{Client, Errand};
use self::process::Machine;
pub(crate) use self::world::World;
use self::world::{Fault, Faults};

/// Gives the world as it was left.
fn simulate(seed: u64, faults: Faults, clients: impl FnOnce(&World) -> Vec<Client>) -> Arc<World> {
    let machine = Machine::new(seed, faults);
    let world = Arc::clone(&machine.world);
    let clients = Vec::from_iter(clients(&world).into_iter().map(Arc::new));
    while machine.run_until_crash(&clients).is_none() {}
    audit::at_the_end(&world, &clients);
    let flaws = world.flaws();
    assert!(flaws.is_empty(), "seed {seed}, {faults:?}\n{}\n\n{flaws:#?}", world.story().join("\n"));
    world
}

fn crowd(world: &World) -> Vec<Client> {
    (0..world.pick(2..7)).map(|number| Client::at_random(world, number)).collect()
}

fn seeds() -> Range<u64> {
    let Ok(given) = std::env::var("TOOLWRIGHT_SEEDS") else { return 0..30 };
    let (from, to) = given.split_once("..").expect("TOOLWRIGHT_SEEDS is a range");
    from.parse().unwrap()..to.parse().unwrap()
}

#[test]
fn a_crowd_is_served_through_random_faults() {
    let (mut writes, mut faults) = (0, 0);
    for seed in seeds() {
        let tally = simulate(seed, Faults::Random, crowd).tally();
        (writes, faults) = (writes + tally.writes, faults + tally.faults);
    }
    println!("seeds {:?}: {writes} writes, of which {faults} went wrong", seeds());
    assert!(faults > 0);
}

#[test]
fn each_errand_survives_each_fault_at_each_write() {
    for errand in Errand::ALL {
        let alone = |_: &World| vec![Client::new(0, errand)];
        let writes = simulate(0, Faults::None, alone).tally().writes;
        for (write, fault) in (0..writes).flat_map(|write| Fault::ALL.map(|fault| (write, fault))) {
            assert_eq!(simulate(0, Faults::At(write, fault), alone).tally().faults, 1, "{errand:?}, {write}");
        }
        println!("{errand:?}: {writes} writes");
    }
}

#[test]
fn a_seed_always_tells_the_same_story() {
    for seed in seeds().step_by(10) {
        let [first, second] = [(); 2].map(|()| simulate(seed, Faults::Random, crowd).story());
        assert_eq!(first, second);
    }
}
