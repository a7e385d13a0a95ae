//! `card` takes every step that a GPU's owner can run, and packs what they found in one archive.

use super::args::DeviceArgs;
use super::card_steps::{CardArgs, Visit, Visited};
use super::common::{Status, print};
use crate::amd::Chip;
use crate::card::{Archive, PageScope};
use crate::device::drivers_of_best_gpu;
use crate::error::{Result, bad_input, cannot_run};
use crate::files::{check_writable, place_for_unfinished, refuse_foreign, reserve_output, write};
use crate::render::{Text, address_for_results};
use crate::words::counted;
use crate::worker::{Session, interrupted};
use std::path::Path;

/// The flags that choose each driver of the best GPU, or what `--device` puts in its place.
fn drivers(device: &DeviceArgs) -> Result<Vec<DeviceArgs>> {
    if !device.device.is_empty() {
        return Ok(vec![device.clone()]);
    }
    let devices = Session::devices()?;
    let mut found = drivers_of_best_gpu(&devices);
    // Only RADV has a choice of compilers.
    found.truncate(if device.compiler.is_empty() { found.len() } else { 1 });
    if found.is_empty() {
        let advice = match cfg!(target_os = "linux") {
            true => "is installed (Debian: mesa-vulkan-drivers) and that you may use /dev/dri",
            false => "is installed and up to date",
        };
        return Err(cannot_run!(
            "no GPU was found through Vulkan. Check that its driver {advice}. Or test it in a \
             browser: open the card.html of the download, which `foldcheck card --page` also writes"
        ));
    }
    let choose = |index: &usize| DeviceArgs { device: vec![index.to_string()], ..device.clone() };
    Ok(found.iter().map(choose).collect())
}

fn open(device: &DeviceArgs) -> Result<Session> {
    let session = device.open()?;
    if !session.info().executes() {
        return Err(bad_input!(
            "{} executes nothing; name a Vulkan device, or leave out --no-emulate",
            session.info().name
        ));
    }
    Ok(session)
}

fn write_page(args: &CardArgs, path: &Path) -> Result<Status> {
    reserve_output(path)?;
    refuse_foreign(path, "foldcheck card --page")?;
    let scope = PageScope::new(args.level, args.filters.clone(), args.types.clone());
    write(path, crate::card::page(scope)?)?;
    print(format!("Wrote {}. Open it in a browser, or send it to a GPU's owner.\n", path.display()))
}

/// For someone who has never used foldcheck, and wants to help.
fn last_screen(visits: &[Visited], is_whole: bool, path: &Path) -> Text {
    let mut text = Text::default();
    text.blank();
    text.heading(match is_whole {
        true => "The test worked.",
        false => "Part of the test failed, as said above. The rest is still worth sending.",
    });
    let violations: u64 = visits.iter().map(|visit| visit.violations).sum();
    if violations > 0 {
        let words = format!(
            "It found {} of a specification's rules. That does not mean that your card is broken: \
             every compiler that foldcheck has met has some, mostly on very unusual numbers.",
            counted(violations, "violation")
        );
        text.wrapped(0, &words);
    }
    text.blank();
    text.line("The results are in this file:");
    text.line(format!("  {}", std::path::absolute(path).unwrap_or(path.into()).display()));
    text.wrapped(
        0,
        "It holds the numbers that were tried, what came out, and the names and versions of the \
         GPU and its driver. It holds no user name, computer name or file of yours, and no path \
         unless you gave one as an option.",
    );
    text.blank();
    match address_for_results() {
        Some(address) => {
            text.line("To add them to the survey, attach the file to a new issue here:");
            text.line(format!("  {address}"));
        }
        None => text.wrapped(
            0,
            "To add them to the survey, send the file to whoever gave you foldcheck, or attach it \
             to a new issue where you downloaded it. CONTRIBUTING.md has the steps.",
        ),
    }
    text
}

pub fn card(args: &CardArgs) -> Result<Status> {
    if let Some(path) = &args.page {
        return write_page(args, path);
    }
    args.output.as_deref().map(check_writable).transpose()?;
    let chip = args.chip.as_deref().map(Chip::named).transpose()?.map(|chip| chip.mesa);
    let drivers = drivers(&args.device)?;
    let first = open(&drivers[0])?;
    let usual = format!("foldcheck-{}.tar.gz", first.info().slug());
    let path = args.output.clone().unwrap_or(usual.into());
    reserve_output(&path)?;
    eprintln!("Testing {}. This takes a few minutes.", first.info().headline());

    let mut archive = Archive::default();
    let mut visits = vec![Visit::new(args, first, chip, (&mut archive, true))?.take_steps()];
    for driver in drivers[1..].iter().take_while(|_| !interrupted()) {
        let visit =
            open(driver).and_then(|next| Visit::new(args, next, chip, (&mut archive, false)));
        visits.push(visit.map_or_else(Visited::unopened, Visit::take_steps));
    }
    let summary = crate::words::join(visits.iter().map(|visit| &visit.text.0), "\n");
    print(&summary)?;
    archive.add("verdict.txt", summary);

    let failed: Vec<_> = visits.iter().flat_map(|visit| visit.failed.iter().copied()).collect();
    if failed.is_empty() && !interrupted() {
        archive.write(&path)?;
        return print(last_screen(&visits, true, &path).0);
    }
    let why = match interrupted() {
        true => "interrupted".into(),
        false => format!("{} failed", failed.join(" and ")),
    };
    if visits.iter().all(|visit| !visit.has_results) {
        return Err(cannot_run!("{why}, so no archive was written"));
    }
    let path = place_for_unfinished(&path);
    archive.write(&path)?;
    if !interrupted() {
        print(last_screen(&visits, false, &path).0)?;
    }
    Err(cannot_run!("{why}; the unfinished archive {} holds the rest", path.display()))
}
