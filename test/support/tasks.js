export function sampleTask(MediaURL, fields = {}) {
  const mail = { Sender: "customer@example.org", Destination: "support@example.com", Subject: "Where is my order?" };
  return { MediaURL, ChannelType: "Email - Inbound", ...mail, ...fields };
}
