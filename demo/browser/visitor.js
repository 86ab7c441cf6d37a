// Keeps the visitor's token in a cookie. If another tab got there first, its token wins.
export default function ({ data: { name, token }, setStateValue }) {
  const kept = () => document.cookie.match(new RegExp(`(?:^|; )${name}=([0-9a-f]{48})(?:;|$)`))?.[1];
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${name}=${kept() ?? token}; Max-Age=34560000; Path=/; SameSite=Strict${secure}`;
  if (kept() !== token) setStateValue("token", kept() ?? "refused");
}
