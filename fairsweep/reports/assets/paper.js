// No script runs once a page is laid out for print. So the page takes the paper's width just before,
// and every table and plot draws itself anew, whole.

const onPaper = () => document.documentElement.classList.contains("paper");

function layOut(paper) {
  document.documentElement.classList.toggle("paper", paper);
  for (const node of document.querySelectorAll(".table, .plot")) node.redraw?.();
}

addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));
