document.title = "evtspool";
