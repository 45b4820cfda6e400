// What the server wrote into the page: see settings in console.go.
export const settings = JSON.parse(document.querySelector("meta[name=settings]").content);
