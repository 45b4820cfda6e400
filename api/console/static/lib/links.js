// Addresses within the console.

export const deletionLink = (id) => `#/deletions/${encodeURIComponent(id)}`;

// openDeletion goes to the record that a call answered with.
export function openDeletion(record) {
  location.hash = deletionLink(record.id);
}

// remember keeps a form's values in the address, so that Back, a reload or a link brings them again.
export function remember(query) {
  const search = String(query);
  history.replaceState(null, "", `${location.hash.split("?")[0] || "#/"}${search && "?"}${search}`);
}
