"symbol ticker symbole simbolo instrument pair unique_id ts_code permno gvkey cusip sedol "
"代码 股票代码 证券代码 證券代號 代號 コード 銘柄コード 종목코드 code "
"pnode_name settlement_point settlement_point_name settlementpoint settlementpointname "
"security asset stock coin isin ric name",

"time datetime date date_time timestamp datum fecha data dato gmt_time local_time open_time "
"ts_event window_start start_time starttime interval_start* delivery_start* mtu mtu_* "
"time_* date_* *_date ds day month period start zeit hora heure ora czas "
"uhrzeit settlementdate deliverydate delivery_day from unix unix_* ts t "
"日期 时间 交易日期 時間 日付 日時 年月日 날짜 일자 วันที่ ngay tanggal tarih дата quarter",

"open open_price opening px_open eroffnung eroffnungskurs erster ouverture ouv apertura abertura "
"otwarcie openingskoers o 开盘 开盘价 開盤 開盤價 始値 시가 mo_cua pembukaan открытие",

"high high_price px_high hoch tageshoch hochst haut plus_haut maximo massimo maxima hoog "
"najwyzszy max h 最高 最高价 最高價 高値 고가 cao_nhat tertinggi макс",

"low low_price px_low tief tagestief tiefst bas plus_bas minimo minima laag najnizszy min l "
"最低 最低价 最低價 安値 저가 thap_nhat terendah мин",

"close close_price close_last closing closing_price px_last schluss schlusskurs cloture fermeture "
"cierre chiusura fechamento slot slotkoers zamkniecie price last last_price zuletzt letzter kurs "
"dernier cours ultimo precio prezzo preco laatste koers ostatnio settle ltp "
"prc prices preis rrp lmp lbmp_* total_lmp_* c "
"收盘 收盘价 收盤 收盤價 終値 종가 dong_cua penutupan terakhir цена закрытие",

"adj_close adjclose adjusted_close close_adj adjusted adj_close_price 調整後終値 終値調整値 수정종가",

"volume vol volumen volumi wolumen volume_from volumefrom stuck volume_* px_volume volumes total_volumes v "
"成交量 成交股數 出来高 거래량 khoi_luong объем",

"tick_volume tickvol",

"value y return returns bid ask vwap dividends stock_splits capital_gains market_caps",

"year jahr annee ano anno jaar rok 年 年份 年度",

"month monat mois mes mese maand miesiac 月",

"day tag jour dia giorno dag dzien 日",

"hour hours hour_* hourending *_hour deliveryhour he hr stunde heure hora ora uur godzina time "
"period periodo *_period settlementperiod",

"interval delivery_interval deliveryinterval",

"region regionid area price_area pricearea zone bidding_zone mapcode node hub location country",
