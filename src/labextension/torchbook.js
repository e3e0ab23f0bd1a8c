// What Torchbook adds to JupyterLab. This needs no bundler: it is itself the container that
// JupyterLab loads.
(() => {
  const CPP_CELL = /^([ \t]*((#|\/\/).*)?\n)*[ \t]*%%cpp(\s|$)/; // comments may stand above it
  const CPP = "text/x-c++src";
  const WIDGET = "application/vnd.jupyter.widget-view+json";
  const KERNEL_GONE = ["restarting", "autorestarting", "dead", "disconnected"];
  const RUN_AGAIN = "<p><i>Run this cell again to get its controls.</i></p>";

  const codeCells = (panel) => [...(panel.model?.cells ?? [])].filter((c) => c.type === "code");

  // As Python, `#include` would look like a comment.
  function colourCpp(panel) {
    for (const cell of codeCells(panel)) {
      if (CPP_CELL.test(cell.sharedModel.getSource())) cell.mimeType = CPP;
      else if (cell.mimeType === CPP) cell.mimeType = panel.content.codeMimetype;
    }
  }

  // The learner did not make this change, so they are not asked to save it.
  function replaceOutput(panel, cell, index, data) {
    const dirty = panel.model.dirty;
    cell.outputs.set(index, { output_type: "display_data", data, metadata: {} });
    panel.model.dirty = dirty;
  }

  // A widget dies with its kernel. Each of ours brings a still, except the progress bar.
  function showStills(panel) {
    for (const cell of codeCells(panel)) {
      cell.outputs.toJSON().forEach(({ data: { [WIDGET]: widget, ...rest } = {} }, index) => {
        const still = [rest["text/html"] ?? ""].flat().join("");
        if (widget && still.startsWith('<div class="torchbook')) {
          replaceOutput(panel, cell, index, { ...rest, "text/html": still + RUN_AGAIN });
        } else if (widget && !Object.keys(rest).length) {
          replaceOutput(panel, cell, index, { "text/plain": "" });
        }
      });
    }
  }

  // Work in another lesson outdates the table that a `tb.progress()` cell shows.
  async function refreshProgress(panel) {
    await panel.sessionContext.ready;
    const isTable = (cell) => cell.outputs.length && cell.sharedModel.getSource() === "tb.progress()";
    for (const cell of codeCells(panel).filter(isTable)) {
      const user_expressions = { table: "__import__('torchbook').progress()" };
      const request = { code: "", silent: true, user_expressions };
      const reply = await panel.sessionContext.session?.kernel?.requestExecute(request).done;
      const data = reply?.content.user_expressions?.table?.data;
      if (data && isTable(cell)) replaceOutput(panel, cell, cell.outputs.length - 1, data);
    }
  }

  // JupyterLab restores its tabs, and this restores the selected cell of each.
  async function keepPlace(panel, state) {
    const notebook = panel.content;
    const key = () => `torchbook-place:${panel.context.path}`;
    const id = await state.fetch(key());
    if (id && notebook.activeCellIndex === 0) await panel.setFragment(`#cell-id=${id}`);
    notebook.activeCellChanged.connect((_, cell) => cell && state.save(key(), cell.model.id));
  }

  function activate(app, notebooks, state) {
    const opened = new WeakSet();
    notebooks.widgetAdded.connect(async (_, panel) => {
      // Later in the same tick, since the notebook resets its cells' language on the same signal.
      panel.content.modelContentChanged.connect(() => queueMicrotask(() => colourCpp(panel)));
      const isFirstView = !panel.context.isReady;
      await panel.context.ready;
      colourCpp(panel);
      if (isFirstView) showStills(panel);
      const session = panel.sessionContext;
      const onStatus = (_, status) => KERNEL_GONE.includes(status) && showStills(panel);
      session.statusChanged.connect(onStatus);
      session.connectionStatusChanged.connect(onStatus);
      session.kernelChanged.connect((_, { oldValue }) => oldValue && showStills(panel));
    });
    app.shell.currentChanged.connect(async (_, { newValue: panel }) => {
      if (!panel || !notebooks.has(panel)) return;
      refreshProgress(panel).catch(() => {}); // the kernel may end first
      if (opened.has(panel)) return;
      opened.add(panel);
      await Promise.all([panel.revealed, app.restored]);
      keepPlace(panel, state);
    });
  }

  let shared; // JupyterLab's own packages
  const load = async (name) => (await Object.values(shared[`@jupyterlab/${name}`])[0].get())();
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.torchbook = {
    init: async (scope) => void (shared = scope),
    get: async () => {
      const requires = [(await load("notebook")).INotebookTracker, (await load("statedb")).IStateDB];
      const plugin = { id: "torchbook:notebooks", autoStart: true, requires, activate };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
