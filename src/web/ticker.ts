// A worker's timers keep their pace while the tab is hidden. A page's may be slowed to one a minute.
setInterval(() => postMessage("tick"), 1000);
