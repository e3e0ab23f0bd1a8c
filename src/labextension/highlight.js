// Has JupyterLab colour a %%cpp cell as C++. As Python, `#include` would look like a comment.
// This imports nothing, so it needs no bundler: it is itself the container that JupyterLab loads.
(() => {
  const CPP = "text/x-c++src";

  function watch(panel) {
    const notebook = panel.content;
    const colour = () => {
      for (const cell of notebook.model?.cells ?? []) {
        if (cell.type !== "code") continue;
        if (/^\s*%%cpp(\s|$)/.test(cell.sharedModel.getSource())) cell.mimeType = CPP;
        else if (cell.mimeType === CPP) cell.mimeType = notebook.codeMimetype;
      }
    };
    // Later in the same tick, since the notebook resets its cells' language on the same signal.
    notebook.modelContentChanged.connect(() => queueMicrotask(colour));
    panel.context.ready.then(colour);
    return { isDisposed: false, dispose() {} }; // the signal goes with the notebook
  }

  const plugin = {
    id: "torchbook:highlight",
    description: "Colours %%cpp cells as C++.",
    autoStart: true,
    activate: (app) => void app.docRegistry.addWidgetExtension("Notebook", { createNew: watch }),
  };
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.torchbook = {
    init: async () => {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
