// Who is signed in. The token lives in this tab alone, and ends with it.
import { settings } from "./settings.js";

const key = "cascade.token";
const groups = { approver: settings.approvers, auditor: settings.auditors };

export const session = {
  // What /v1/whoami says of the token.
  caller: null,
  // The error that ended or prevented the last sign-in.
  endedBy: null,
  onChange() {},

  get token() {
    return sessionStorage.getItem(key);
  },
  get roles() {
    return Object.keys(groups).filter((role) => this.caller.groups.includes(groups[role]));
  },
  is(role) {
    return this.roles.includes(role);
  },
  requested(record) {
    return record.requester.user === this.caller.user;
  },

  begin(token) {
    this.end();
    // A token that was copied from a terminal or a header may be wrapped, or still have its scheme.
    const bare = token.replace(/^\s*Bearer\s/i, "").replace(/\s/g, "");
    if (/^[!-~]+$/.test(bare)) sessionStorage.setItem(key, bare);
    else this.endedBy = new Error("That is not a token.");
  },
  end(error = null) {
    sessionStorage.removeItem(key);
    this.caller = null;
    this.endedBy = error;
  },
};
