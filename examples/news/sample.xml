<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>The Sample Gazette (made-up news)</title>
    <link>https://gazette.example/</link>
    <description>A sample feed, written for this example. None of it happened.</description>
    <item>
      <title>Harbour ferry switches to solar power</title>
      <link>https://gazette.example/ferry</link>
      <pubDate>Fri, 06 Mar 2026 08:00:00 GMT</pubDate>
    </item>
    <item>
      <title>Library opens a café and a tool-lending desk</title>
      <link>https://gazette.example/library</link>
      <pubDate>Thu, 05 Mar 2026 15:30:00 GMT</pubDate>
    </item>
    <item>
      <title>Night trains return to the coast line</title>
      <link>https://gazette.example/trains</link>
      <pubDate>Wed, 04 Mar 2026 09:15:00 GMT</pubDate>
    </item>
    <item>
      <title>School roofs to get solar panels &amp; rain tanks</title>
      <link>https://gazette.example/schools</link>
      <pubDate>Tue, 03 Mar 2026 12:00:00 GMT</pubDate>
    </item>
    <item>
      <title>Otters seen in the old mill race</title>
      <link>https://gazette.example/otters</link>
      <pubDate>Mon, 02 Mar 2026 07:45:00 GMT</pubDate>
    </item>
    <item>
      <title>Market square reopens after repairs</title>
      <link>https://gazette.example/market</link>
      <pubDate>Sun, 01 Mar 2026 10:00:00 GMT</pubDate>
    </item>
  </channel>
</rss>
