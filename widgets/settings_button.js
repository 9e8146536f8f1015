// Opens the box of shared controls that stands beside it.

function render({ el, signal }) {
  const title = "Method, correlations, missing answers and seed, for all panels";
  el.append(menuButton("Settings", title, () => el.parentElement.querySelector(".fs-settings"), signal));
}

export default { render };
