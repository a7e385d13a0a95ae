// Keeping the keyboard's place in sight, and while a view is drawn again.

function keepingFocus(redraw) {
  const before = document.activeElement;
  redraw();
  if (before === document.body || before.checkVisibility()) return;
  const { id, dataset } = before;
  const isSame = (each) =>
    id ? each.id === id : dataset.changes && each.dataset.changes === dataset.changes;
  const same = [...document.querySelectorAll("a, select")].find(
    (each) => isSame(each) && each.checkVisibility(),
  );
  // What is gone for good hands the focus to the view's tab, from which the filters are next.
  (same ?? byId("contents").querySelector("[aria-current]")).focus({ preventScroll: true });
}

// A browser leaves a cell where it is while any part of it shows beside the first column.
function revealFocused({ target }) {
  if (target.matches(".scroll :focus-visible"))
    target.scrollIntoView({ block: "nearest", inline: "nearest" });
}
